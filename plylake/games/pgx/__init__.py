"""The games of pgx that need no code of their own."""
