"""Using a trained model. No Ray, DeepSpeed or MLflow."""
