"""The game interface, the registry of games, and replay."""
