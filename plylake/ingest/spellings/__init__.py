"""How people and programs write results, ratings and clocks. It is the same in every format."""
