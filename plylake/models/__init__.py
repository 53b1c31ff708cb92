"""Ratings from results, and the models that read skill from features."""
