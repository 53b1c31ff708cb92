"""What the rules say of a move in backgammon. These are stored columns, so none may change."""

import numpy as np

FACTS: dict[str, type[np.generic]] = {
    "had_contact": np.bool_,
    "was_on_bar": np.bool_,
    "n_entered": np.int8,
    "n_hits": np.int8,
    "n_borne_off": np.int8,
    "moved_back_checker": np.bool_,
    "n_blots": np.int8,
    "n_blots_in_range": np.int8,
    "points_made": np.int8,
    "points_broken": np.int8,
    "home_points": np.int8,
    "longest_prime": np.int8,
    "n_stacked": np.int8,
    "own_pips": np.int16,
    "opponent_pips": np.int16,
}
