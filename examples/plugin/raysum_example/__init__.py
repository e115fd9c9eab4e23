"""A model, a format and a metric for raysum. Each has its own module, so that reading a paper doesn't import torch."""
