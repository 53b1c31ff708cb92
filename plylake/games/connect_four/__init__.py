"""Connect Four: the bitboards and the rules."""
