"""What the rules say of a move in Leduc hold'em. These are stored columns, so none may change."""

import numpy as np

FACTS: dict[str, type[np.generic]] = {
    "betting_round": np.int8,
    "hand": np.int8,
    "was_ahead": np.bool_,
    "faced_raise": np.bool_,
    "called": np.bool_,
    "raised": np.bool_,
    "folded": np.bool_,
    "chips_added": np.int8,
    "chips_committed": np.int8,
}
