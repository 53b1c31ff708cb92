"""Four-in-a-row on a 4 × 9 board with no gravity: the bitboards and the rules."""
