"""Settings: frozen models that refuse unknown keys."""
