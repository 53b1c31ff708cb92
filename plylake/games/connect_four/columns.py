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
