"""An exact Connect Four solver: the search, its table, and what the rules tell it at a glance."""
