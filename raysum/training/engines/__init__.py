"""All that differs between plain DDP and DeepSpeed."""
