"""Observations, the models that estimate skill from them, and their upkeep."""
