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

# Its features in a player's words.
WORDING = {
    "n_blots": "number of blots after a turn",
    "n_blots_in_range": "number of blots open to a direct shot",
    "contact_blots": "number of blots while the sides are in contact",
    "n_hits": "number of hits in a turn",
    "n_entered": "number of checkers entered in a turn",
    "points_made": "number of points made in a turn",
    "points_broken": "number of points given up in a turn",
    "home_points": "number of points held at home",
    "longest_prime": "longest prime (points)",
    "n_stacked": "number of checkers stacked above the third",
    "moved_back_checker": "share of turns that move a back checker",
    "own_pips": "distance still to go (pips)",
}
