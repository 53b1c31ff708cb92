"""Backgammon under the full rules, with the doubling cube for recorded games."""
