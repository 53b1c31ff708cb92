"""The report: an HTML page, and the same tables for the terminal."""
