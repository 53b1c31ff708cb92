"""Guessing a mapping from a sample file."""
