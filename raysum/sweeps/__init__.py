"""A sweep's trials: choosing, recording and ranking them. No Ray."""
