"""Neural networks and search. They know tensors, not papers."""
