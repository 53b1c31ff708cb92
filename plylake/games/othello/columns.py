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
