"""Leduc hold'em: its cards, and what the rules say of a bet."""

import numpy as np

from plylake.rules.pgx_adapter import RANKS, Cards

CALL, RAISE, FOLD = range(3)
PUBLIC = 2  # the public card's place in the deal
PAIR = len(RANKS)  # as a hand, it beats every rank
RAISES = np.array([2, 4])  # [round]

# These are stored columns, so none may change.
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

_ACTS = {"raised": "bets or raises", "called": "checks or calls", "folded": "folds"}
# Its features in a player's words.
WORDING = {
    "raised": "share of turns that are bets or raises",
    "called": "share of turns that are checks or calls",
    "folded": "share of turns that are folds",
    "chips_added": "stake added in a turn (chips)",
    "chips_committed": "stake in the pot (chips)",
    "bluff_raised": "share of turns that bluff with a jack",
    "folded_best_hand": "share of turns that fold the better hand",
    "folded_to_raise": "share of folds when facing a bet",
    **{
        f"{did}_{hand}": f"share of turns with a {hand} that are {do}"
        for did, do in _ACTS.items()
        for hand in ("jack", "queen", "king", "pair")
    },
}


def _measure(states: np.ndarray, actions: np.ndarray) -> dict[str, np.ndarray]:
    rows, seat, rounds = np.arange(len(states)), states["actor"], states["_round"]
    cards, chips = states["_cards"], states["_chips"]
    # The public card is dealt with the others, but makes no pair until it is turned over.
    hands = np.where((rounds == 1)[:, None] & (cards == cards[:, [PUBLIC]]), PAIR, cards)
    owed = chips[rows, 1 - seat] - chips[rows, seat]
    added = np.where(actions == FOLD, 0, owed + (actions == RAISE) * RAISES[rounds])
    return {
        "betting_round": rounds + 1,
        "hand": hands[rows, seat],
        "was_ahead": hands[rows, seat] > hands[rows, 1 - seat],
        "faced_raise": owed > 0,
        "called": actions == CALL,
        "raised": actions == RAISE,
        "folded": actions == FOLD,
        "chips_added": added,
        "chips_committed": chips[rows, seat] + added,
    }


LEDUC = Cards(
    deck=(0, 0, 1, 1, 2, 2),
    dealt=3,
    words=("call", "raise", "fold"),
    synonyms={"check": "call", "bet": "raise"},
    most_actions=8,
    stake=13,
    facts=FACTS,
    measure=_measure,
)
