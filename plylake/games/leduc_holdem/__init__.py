"""Leduc hold'em, with its rules from pgx."""
