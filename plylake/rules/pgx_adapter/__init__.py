"""Two-player games from pgx. Specs import this module, so only `engine` imports pgx and JAX.

A deal is one chance outcome, with a decimal digit for each card: 1 for a jack, 2 for a queen and 3
for a king. The seats' cards come first. A JAX key would be simpler to store, but what a key deals
has changed between JAX's versions.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np

from plylake.support.extras import require_study

if TYPE_CHECKING:
    from plylake.rules.interface import Game

# JAX would otherwise take three quarters of a GPU's memory at its first call.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

RANKS = "JQK"


@dataclass(frozen=True)
class Cards:
    """What pgx does not say of a card game: the deck, the words for the actions, and the stakes."""

    deck: tuple[int, ...]  # ranks
    dealt: int
    words: tuple[str, ...]  # [action]
    most_actions: int  # in a hand
    synonyms: Mapping[str, str] = field(default_factory=dict)
    stake: int = 1  # the most that a seat can lose
    facts: Mapping[str, type[np.generic]] = field(default_factory=dict)
    measure: Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]] = lambda *_: {}

    @cached_property
    def _places(self) -> np.ndarray:
        return 10 ** np.arange(self.dealt)[::-1]

    @cached_property
    def deals(self) -> np.ndarray:
        """Every deal, as often as it can come about."""
        return (np.array(list(permutations(self.deck, self.dealt))) + 1) @ self._places

    def ranks(self, deals: np.ndarray) -> np.ndarray:
        """[deal, card]"""
        return deals[:, None] // self._places % 10 - 1

    @cached_property
    def names(self) -> dict[int, str]:
        """Of every action and every deal."""
        hands = ("".join(RANKS[rank] for rank in ranks) for ranks in self.ranks(self.deals))
        return dict(enumerate(self.words)) | dict(zip(self.deals.tolist(), hands, strict=True))

    def notation(self, code: int) -> str:
        return self.names.get(code, str(code))

    def parse(self, text: str) -> list[int]:
        codes = {name.lower(): code for code, name in self.names.items()}
        try:
            return [codes[self.synonyms.get(word, word)] for word in text.lower().split()]
        except KeyError as error:
            deal, words = self.names[int(self.deals.max())], ", ".join(self.words)
            raise ValueError(
                f"expected a deal such as {deal}, or one of {words}; found {error.args[0][:20]!r}"
            ) from None


def pgx_game(name: str, cards: Cards | None = None) -> "Game":
    require_study("pgx", f"The rules of {name} come from pgx")
    from plylake.rules.pgx_adapter.engine import adapted

    return adapted(name, cards)
