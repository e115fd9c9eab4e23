"""Files in, papers out."""
