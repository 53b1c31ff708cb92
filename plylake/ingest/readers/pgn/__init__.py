"""Portable Game Notation, for chess and the games that borrow it."""
