"""Agents, their training and their league. Agents only play; ratings come from the lake."""
