"""A duelling Q-network for the auction. Suits are shown in order of the mover's strength in them.

Its first output is the position's value, and the others are the calls' advantages.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from plylake.games.belote.auction import CALLS, CAPOT, COINCHE, FIRST_BID, PASS
from plylake.games.belote.cards import HAND, JACK, NINE, SEATS, SUIT, SUITS
from plylake.rules.engine import Choices, View
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.search.network import Network

VIEW = View((SUITS * (HAND + 2 + 2 * SEATS) + CAPOT + 1 + 2 * SEATS + 3 + 3,), outputs=1 + CALLS)
UNIT = 250  # points, for an output of 1


def choices_of(game: Game, states: np.ndarray) -> Choices:
    """A call's slot is its place among the advantages."""
    rows, seats = np.arange(len(states))[:, None], states["actor"][:, None]
    suits = states["dealt"][rows, seats] >> HAND * np.arange(SUITS) & SUIT
    strength = np.bitwise_count(suits) + (suits & JACK) // 4 + (suits & NINE) // 4
    order = np.argsort(-(strength << HAND | suits), axis=1, kind="stable")
    bids = states["bids"][rows, (seats + np.arange(SEATS)) % SEATS].transpose(0, 2, 1)
    is_trump = (np.arange(SUITS) == states["trump"][:, None]) & (states["level"][:, None] > 0)
    planes = suits[..., None] >> np.arange(HAND) & 1
    by_suit = np.dstack([planes, np.bitwise_count(suits) / 2 - 1, is_trump, bids > 0, bids / 4])
    marks = (
        (states["level"], CAPOT + 1),
        (states["actor"], SEATS),
        (np.where(states["level"], (states["taker"] - states["actor"]) % SEATS, -1), SEATS),
        (states["doubles"], 3),
        (states["passes"], 3),
    )
    parts = [by_suit[rows, order].reshape(len(states), -1)]
    parts += [values[:, None] == np.arange(count) for values, count in marks]
    options = engine_of(game).options(states)
    suit = (options.actions - FIRST_BID) % SUITS
    moved = order.argsort(axis=1)[options.position, suit] - suit
    slots = (
        options.actions - PASS + moved * ((options.actions > PASS) & (options.actions < COINCHE))
    )
    return Choices(options, np.hstack(parts, dtype=np.float32), options.position, slots)


def q_values(outputs: Any) -> Any:
    """[position, slot] From an array or a tensor."""
    advantages = outputs[:, 1:]
    return outputs[:, :1] + advantages - advantages.mean(1)[:, None]


@dataclass(frozen=True)
class NetworkBidder:
    network: Any  # from views to outputs

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        options, views, rows, slots = choices_of(game, states)
        return options.actions[options.best(q_values(self.network(views))[rows, slots])]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(Network.read(path, VIEW, "Belote's auction")[0])
