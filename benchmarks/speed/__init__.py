"""Each stage's speed, as a ratio to its peer's in the same run."""
