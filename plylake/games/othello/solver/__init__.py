"""Othello's exact endgame solver."""
