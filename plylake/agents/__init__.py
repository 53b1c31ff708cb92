"""Agents and their training. Agents only play; ratings come from the lake."""
