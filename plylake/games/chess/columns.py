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

# Its features in a player's words.
WORDING = {
    "moved_pawn": "share of moves with a pawn",
    "moved_minor_piece": "share of moves with a knight or a bishop",
    "moved_rook": "share of moves with a rook",
    "moved_queen": "share of moves with the queen",
    "moved_king": "share of moves with the king",
    "is_castling": "share of moves that castle",
    "is_capture": "share of moves that capture",
    "gave_check": "share of moves that give check",
    "missed_mate": "share of moves that miss a mate in one",
    "allowed_mate": "share of moves that allow a mate in one",
    "opening_loss": "loss per move in the opening (LOSS)",
    "serious_loss": "loss per move, small slips aside (LOSS)",
}
