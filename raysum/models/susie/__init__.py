"""SUSIE, which writes a structured summary section by section."""
