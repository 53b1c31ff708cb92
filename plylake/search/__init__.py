"""Evaluators, tree search and judges, written once for every game."""
