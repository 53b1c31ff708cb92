"""A position as JSON for the web app, and back again."""

from collections.abc import Collection
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from plylake.games.leduc_holdem.rules import LEDUC, PUBLIC
from plylake.rules.boards import Board, Picture
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.pgx_adapter import RANKS


def _bets(state: np.void) -> list[str]:
    return [LEDUC.words[each - 1] for each in state["bets"] if each]


def _word(state: np.void, move: str) -> str:
    """With nothing to call, a call is a check and a raise is a bet."""
    is_facing_a_bet = _bets(state)[-1:] == ["raise"]
    return move if is_facing_a_bet else {"call": "check", "raise": "bet"}.get(move, move)


def _draw(state: np.void, seats: Collection[int]) -> Picture:
    ranks, is_over = [RANKS[rank] for rank in state["_cards"]], state["actor"] == OVER
    is_dealt, bets = state["actor"] != CHANCE, _bets(state)
    return {
        "cards": [ranks[x] if is_over or (is_dealt and x in seats) else None for x in range(2)],
        # A call ends the first round, unless it opens it. pgx counts a fold as the end of one too.
        "public": ranks[PUBLIC] if "call" in bets[1:] else None,
        "chips": state["_chips"].tolist(),
        "bets": bets,
    }


_Rank = Literal["J", "Q", "K"]


class _Hand(BaseModel):
    cards: tuple[_Rank | None, _Rank | None]
    public: _Rank | None = None
    bets: list[Literal["call", "raise", "fold"]] = Field(default=[], max_length=LEDUC.most_actions)


def _read(game: Game, picture: Picture) -> np.ndarray:
    """A card that is not given is any that is left, and must be one that the mover cannot see."""
    hand, engine = _Hand(**picture), engine_of(game)
    wanted = [*hand.cards, hand.public]
    deals = [
        deal
        for deal in LEDUC.deals.tolist()
        if all(x in (None, y) for x, y in zip(wanted, LEDUC.names[deal], strict=True))
    ]
    if not deals:
        raise ValueError("the deck has only two cards of each rank")
    states = game.start()
    for action in (deals[0], *map(LEDUC.words.index, hand.bets)):
        if action not in engine.options(states).actions:
            raise ValueError(f"nobody may {LEDUC.words[action]} there")
        states = engine.play(states, np.array([action]))
    mover, lacks_public = states["actor"][0], states["_round"][0] and hand.public is None
    if mover != OVER and (hand.cards[mover] is None or lacks_public):
        raise ValueError("the mover's card is needed, and in the second round the public one")
    return states


BOARD = Board(_draw, _read, word=_word)
