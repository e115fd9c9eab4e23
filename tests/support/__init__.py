"""Made-up papers, tiny models and process helpers that the tests share."""
