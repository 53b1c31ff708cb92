"""Following logs from one ingest to the next, as they grow, move and are rotated."""
