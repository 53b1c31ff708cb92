"""Algorithms that know no game: alpha-beta, tree search, CFR and UCI."""
