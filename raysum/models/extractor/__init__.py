"""The extractor, which picks whole sentences of a paper."""
