"""What the rules say of a move in four-in-a-row. These are stored columns, so none may change."""

import numpy as np

FACTS: dict[str, type[np.generic]] = {
    "centre_distance": np.int8,
    "on_outer_row": np.bool_,
    "own_neighbours": np.int8,
    "opponent_neighbours": np.int8,
    "threats_faced": np.int8,
    "blocked": np.bool_,
    "threats_made": np.int8,
}

# Its features in a player's words.
WORDING = {
    "centre_distance": "distance from the centre (columns)",
    "on_outer_row": "share of moves in an outer row",
    "own_neighbours": "number of own stones that touch the new one",
    "opponent_neighbours": "number of opposing stones that touch the new one",
    "missed_win": "share of moves that miss a win",
    "missed_block": "share of moves that fail to block a win",
    "made_threat": "share of moves that threaten to win",
}
