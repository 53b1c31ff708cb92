"""Connect Four: the rules and an exact solver."""
