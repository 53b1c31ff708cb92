"""Othello: the bitboards, the rules, and the patterns that its evaluators weigh."""
