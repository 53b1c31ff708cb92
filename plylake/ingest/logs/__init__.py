"""Following logs from one ingest to the next, and putting split games together."""
