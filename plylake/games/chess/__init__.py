"""Standard chess: the bitboards, the moves, the two notations (SAN and FEN) and the rules."""
