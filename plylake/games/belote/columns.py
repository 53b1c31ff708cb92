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

# Its features in a player's words.
WORDING = {
    "made_bid": "share of calls that are bids",
    "did_double": "share of calls that double",
    "bid_size": "size of bid (points)",
    "overbid": "share of bids that promise too much",
    "overbid_points": "excess in a bid (points)",
    "bid_strength": "strength in the suit that is bid (index)",
    "passed_good_suit": "share of good suits that are not bid",
    "points_lost": "loss per card (points)",
    "points_lost_leading": "loss when leading (points)",
    "points_lost_last": "loss when playing last (points)",
    "led_master": "share of leads that are a suit's highest card",
    "drew_trumps": "share of leads that are trumps, as a taker",
    "defence_led_trump": "share of leads that are trumps, as a defender",
    "wasted_trump": "share of trumps that are wasted",
    "points_fed": "gift to the other team's tricks (points)",
    "points_withheld": "value kept back from the team's own tricks (points)",
    "took_trick": "share of chances to take a trick that are used",
}
