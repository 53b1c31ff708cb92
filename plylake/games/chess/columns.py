"""What the rules say of a move in chess. These are stored columns, so none may change."""

import numpy as np

FACTS: dict[str, type[np.generic]] = {
    "is_white": np.bool_,
    "piece": np.int8,
    "is_capture": np.bool_,
    "is_castling": np.bool_,
    "is_promotion": np.bool_,
    "was_in_check": np.bool_,
    "gave_check": np.bool_,
    "own_material": np.int16,
    "opponent_material": np.int16,
}
