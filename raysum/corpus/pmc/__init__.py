"""PubMed Central: lists of its ids, and its public bucket."""
