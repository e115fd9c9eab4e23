# Without this file, the `tests` package that pubmed_parser installs would hide this folder.
