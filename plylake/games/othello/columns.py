"""What the rules say of a move in Othello. These are stored columns, so none may change."""

import numpy as np

FACTS: dict[str, type[np.generic]] = {
    "took_corner": np.bool_,
    "corners_opened": np.int8,
    "on_x_square": np.bool_,
    "on_c_square": np.bool_,
    "on_edge": np.bool_,
    "n_flipped": np.int8,
    "own_discs": np.int8,
    "opponent_discs": np.int8,
    "own_mobility": np.int8,
    "opponent_mobility": np.int8,
    "own_frontier": np.int8,
    "opponent_frontier": np.int8,
}

# Its features in a player's words.
WORDING = {
    "took_corner": "share of moves that take a corner",
    "on_x_square": "share of moves diagonally next to an empty corner",
    "on_c_square": "share of moves on an edge next to an empty corner",
    "on_edge": "share of moves on an edge",
    "gave_corner": "share of moves that give away a corner",
    "n_flipped": "number of discs flipped by a move",
    "own_mobility": "number of moves to choose from",
    "opponent_mobility": "number of moves left to the opponent",
    "own_frontier": "number of discs next to an empty square",
    "opponent_frontier": "number of opposing discs next to an empty square",
    "disc_share": "share of the discs on the board",
    "frontier_share": "share of the discs that are next to an empty square",
}
