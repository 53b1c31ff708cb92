"""A folder for each game, with all that is particular to it. Each ends in a `GameSpec`."""
