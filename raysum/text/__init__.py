"""Everything that works on text alone. No torch."""
