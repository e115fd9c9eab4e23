"""From the inputs that a user names to documents: folders, globs, archives and their limits."""
