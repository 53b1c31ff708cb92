"""One module per job. `plylake.api` names the public ones."""
