"""Read a player's skill from their first moves. The public API is `plylake.api`."""
