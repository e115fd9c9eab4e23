"""SUSIE's networks and their beam search. They know tensors, not papers."""
