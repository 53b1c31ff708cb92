"""Games with a row for each seat or move, whose rows may lie in any files and come in any runs."""
