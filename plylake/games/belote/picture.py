"""A position as JSON for the web app's table, and back again."""

from collections.abc import Collection
from typing import Any

import numpy as np

from plylake.games.belote.auction import VALUES, leads_of
from plylake.games.belote.cards import CARDS, SEATS, SUIT_NAMES, SUITS, names_of
from plylake.games.belote.rules import notation
from plylake.games.belote.search.double_dummy import first_leads, for_seats, outcomes
from plylake.games.belote.state import PLAYING
from plylake.rules.boards import Advice, Board
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.replay import Steps, final_positions, replay


def draw(state: np.void, seats: Collection[int]) -> dict[str, Any]:
    """A finished trick stays in sight until the next is led."""
    dealt, played = state["dealt"].tolist(), int(state["played"])
    shown = range(SEATS) if state["actor"] == OVER else seats
    cards = state["cards"][: played.bit_count()].tolist()
    calls = list(map(notation, state["calls"][: state["n_calls"]].tolist()))
    contract = {
        "value": int(VALUES[state["level"]]),
        "trump": SUIT_NAMES[state["trump"]],
        "taker": int(state["taker"]),
        "doubles": int(state["doubles"]),
    }
    laid = [
        {"seat": [hand >> card & 1 for hand in dealt].index(1), "card": notation(card)}
        for card in cards
    ]
    done = len(laid) - int(state["place"])
    last_trick = {
        "cards": laid[done - SEATS : done],
        "winner": laid[done]["seat"] if laid[done:] else int(state["winner"]),
    }
    pair = {rank + str(contract["trump"]) for rank in "KQ"}
    deal = " | ".join(" ".join(names_of(hand)) for hand in dealt)
    return {
        "hands": [names_of(x & ~played) if n in shown else None for n, x in enumerate(dealt)],
        "counts": [(hand & ~played).bit_count() for hand in dealt],
        "calls": calls,
        "contract": contract if state["level"] else None,
        "is_playing": bool(state["phase"] == PLAYING),
        "trick": laid[done:] or laid[-SEATS:],
        "last_trick": last_trick if done else None,
        "belote": next((n for n in shown if pair <= {*names_of(dealt[n])}), None)
        if state["actor"] == OVER
        else None,
        "points": state["points"].tolist(),
        "turn": int(state["actor"]) if state["actor"] >= 0 else None,
        "record": " ".join([deal, "|", *calls, *map(notation, cards)])
        if len(shown) == SEATS
        else None,
    }


def read(game: Game, picture: dict[str, Any]) -> np.ndarray:
    """From its `record` alone."""
    record = picture.get("record")
    if len(steps := game.parse(record) if isinstance(record, str) else []) < CARDS:
        raise ValueError(f"expected all {CARDS} cards, and then the calls and the play so far")
    for fault in (played := replay(game, Steps.of_lists([steps]))).faults.values():
        raise ValueError(fault)
    return final_positions(game, played)


def _advise_on_calls(game: Game, states: np.ndarray) -> Advice | None:
    if states["phase"][0] == PLAYING:
        return None
    calls = (engine := engine_of(game)).options(states).actions
    after = engine.play(states.repeat(len(calls)), calls)
    solved = outcomes(first_leads(states["dealt"].repeat(SUITS, 0), np.arange(SUITS)))
    leads = leads_of(after, for_seats(solved[after["trump"]], after["taker"]), states["actor"])
    values = {int(calls[n]): {"value": leads[n] + 0} for n in np.argsort(-leads, kind="stable")}
    return Advice(values, "the solver, if everybody then passes")


BOARD = Board(draw, read, advise=_advise_on_calls, is_set_up_as_record=True)
