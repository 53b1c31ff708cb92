"""What the rules say of a move in Belote. These are stored columns, so none may change."""

import numpy as np

# Those of calls are 0 for a card, and those of cards are 0 for a call.
FACTS: dict[str, type[np.generic]] = {
    "trick_no": np.int8,
    "is_taking": np.bool_,
    "bid_value": np.int16,
    "doubled": np.bool_,
    "partner_bid_suit": np.bool_,
    "suit_length": np.int8,
    "suit_honours": np.int8,
    "n_aces": np.int8,
    "place_in_trick": np.int8,
    "card_points": np.int8,
    "least_points": np.int8,
    "most_points": np.int8,
    "is_trump": np.bool_,
    "is_master": np.bool_,
    "had_plain_choice": np.bool_,
    "partner_was_winning": np.bool_,
    "could_take": np.bool_,
    "took": np.bool_,
}
JUDGED_FACTS: dict[str, type[np.generic]] = {"makeable_points": np.int16}
