"""The role labeller, which says what part each sentence plays."""
