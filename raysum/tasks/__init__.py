"""Papers to tensors, and tensors to summaries."""
