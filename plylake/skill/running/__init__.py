"""The running rating: one belief about each player, which every game updates."""
