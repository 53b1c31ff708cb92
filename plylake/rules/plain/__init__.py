"""Rules in plain Python. This module is all that their author needs, and imports nothing slow."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import Any, Final

CHANCE: Final = "chance"

Outcome = tuple[float, float]


class Rules(ABC):
    """A game for two seats that both see everything.

    A state is any value, and no method may change one. A move is any hashable value.
    """

    version: int = 1  # goes up when the rules change
    sides: Sequence[str] = ()  # what logs call the seats, such as "black" and "white"
    passing: str = "pass"  # how a pass is written. Logs may leave out one that is forced.
    move_pattern: str | None = None  # a regular expression, if moves may be written without gaps
    most_moves: int = 1000  # in one game
    playouts: int | None = None  # of the judge, for each move. By default fewer in a larger game.
    facts: Mapping[str, type] = MappingProxyType({})  # of `measure`: each is bool, int or float

    @abstractmethod
    def start(self) -> Any: ...

    @abstractmethod
    def to_move(self, state: Any) -> int | str:
        """0, 1 or `CHANCE`. Seat 0 moves first, and a seat may move several times in a row."""

    @abstractmethod
    def legal_moves(self, state: Any) -> Iterable[Hashable]:
        """At least one, in any order. At `CHANCE` each is equally likely, and may be repeated."""

    @abstractmethod
    def apply(self, state: Any, move: Any) -> Any:
        """A new state."""

    @abstractmethod
    def outcome(self, state: Any) -> Outcome | None:
        """Each seat's points, such as (1, 0) or (33, 31). None until the game is over."""

    def notation(self, move: Any) -> str:
        """One word."""
        return str(move)

    @abstractmethod
    def parse(self, text: str) -> Hashable:
        """The move that `notation` writes so. Any exception means that the word is no move."""

    def playout(self, state: Any, rng: Random) -> tuple[Outcome, Sequence[Sequence[Any]]] | None:
        """A quicker way to play on at random: the outcome, and the moves that each seat made."""
        return None

    def measure(self, state: Any, move: Any) -> Mapping[str, float]:
        """A value for each of `facts`."""
        return {}
