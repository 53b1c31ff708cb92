"""One short module for each function of `plylake.api`."""
