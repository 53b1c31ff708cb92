"""Mappings: from a reader's columns to games, seats, moves and telemetry."""
