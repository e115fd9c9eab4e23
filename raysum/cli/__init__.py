"""The command line: arguments in, results and messages out."""
