"""How well a model ranks agents and people whom it has not seen."""
