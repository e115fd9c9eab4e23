"""Scoring summaries and comparing models."""
