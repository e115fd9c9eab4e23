"""The Python interface: a file for each command, which holds its workflow."""
