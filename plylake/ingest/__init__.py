"""Readers, one per file format, and the corpora that use them."""
