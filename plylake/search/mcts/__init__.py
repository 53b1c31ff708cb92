"""Monte Carlo tree search guided by a network, for two seats with nothing hidden and no luck."""
