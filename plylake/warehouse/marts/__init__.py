"""The marts as Parquet: builds, what they are made of, and how readers see them."""
