"""Summarizing with a model, and showing the result. No Ray, DeepSpeed or MLflow."""
