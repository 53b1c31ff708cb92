"""Valuing moves: the kinds of judge, and turning the lake's moves into facts."""
