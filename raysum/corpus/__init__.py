"""The stored corpus: Parquet shards and a manifest. No torch."""
