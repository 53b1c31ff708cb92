"""Leagues of agents, their ratings and their checks."""
