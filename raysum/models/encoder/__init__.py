"""The sentence encoder that the extractor and the role labeller share."""
