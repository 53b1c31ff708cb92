"""The people's policy: how likely each move is, given the mover's skill."""
