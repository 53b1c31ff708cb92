"""The formats that only Othello has."""
