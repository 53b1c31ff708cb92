"""What the rules say of a move in Connect Four. These are stored columns, so none may change."""

import numpy as np

FACTS: dict[str, type[np.generic]] = {
    "centre_distance": np.int8,
    "height": np.int8,
    "threats_faced": np.int8,
    "blocked": np.bool_,
    "opened_win": np.bool_,
    "threats_made": np.int8,
    "threes_made": np.int8,
}

# Its features in a player's words.
WORDING = {
    "centre_distance": "distance from the centre (columns)",
    "opened_win": "share of moves just under a cell that wins for the opponent",
    "handed_win": "share of moves that let the opponent win at once",
    "took_win": "share of wins in one move that are taken",
    "missed_win": "share of moves that miss a win",
    "missed_block": "share of moves that fail to block a win",
    "made_threat": "share of moves that threaten to win",
    "made_three": "share of moves that make three of a possible four",
}
