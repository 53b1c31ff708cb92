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
