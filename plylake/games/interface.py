"""The one interface that every game stands behind.

A position is a NumPy record with an `actor` field: the seat to move, `CHANCE` or `OVER`. Generic
kernels call the operations below, and Numba picks the game's own version from the record's type
while it compiles. So replay, search and the league are written once, run at a hand-written
kernel's speed, and can be cached, which closures over a game's functions cannot.

What a game must honour (tests/test_conformance.py checks it):

- Seat 0 acts first, and a seat may act several times in a row.
- A chance outcome is an action of `CHANCE`. Each entry of `legal` is equally likely there.
- A seat with nothing to do has one legal action, `pass_action`. No chance outcome has that
  number, or an omitted pass could not be told from a written one.
- A game ends on a seat's action, never on a chance outcome.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
from numba.extending import overload

from plylake.support.jit import INLINED

State: TypeAlias = Any  # one record of a game's `state` type
Operation = TypeVar("Operation", bound=Callable[..., Any])

CHANCE = -1
OVER = -2
NO_ACTION = -1

_rules: dict[Any, Mapping[Callable[..., Any], Any]] = {}


def _operation(stub: Operation) -> Operation:
    @overload(stub, strict=False, jit_options=INLINED)
    def pick(*arguments: Any) -> Any:
        return _rules[arguments[0]][stub]

    return stub


@_operation
def legal(state: State, actions: np.ndarray) -> int:
    """Write the actor's legal actions into `actions` and return their number."""
    raise NotImplementedError


@_operation
def play(state: State, action: int) -> None:
    """Apply a legal action in place."""
    raise NotImplementedError


@_operation
def payoff(state: State, seat: int) -> float:
    """What `seat` gets, in the game's own unit. Before the end: how it stands now."""
    raise NotImplementedError


@_operation
def view_key(state: State, seat: int) -> int:
    """A 64-bit key of all that `seat` can see, and of nothing that it cannot."""
    raise NotImplementedError


@_operation
def measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    """Write what the rules say of a move, in the order of `Game.facts`."""
    raise NotImplementedError


@_operation
def horizon(state: State) -> int:
    """The most actions that can still be played, passes aside. Needed for search."""
    raise NotImplementedError


@_operation
def patterns(state: State, indices: np.ndarray) -> int:
    """Write which weights the position switches on, as the actor sees it; return their number."""
    raise NotImplementedError


@dataclass(frozen=True)
class Patterns:
    """The size of a game's linear evaluator."""

    weights: int
    active: int  # room enough for `patterns` to write into
    twins: Callable[[], np.ndarray]  # for each weight, its mirror image, which must stay equal


@dataclass(frozen=True, eq=False)
class Game:
    """A game's rules. Making one registers its operations for the generic kernels."""

    name: str
    version: int  # goes up when the rules, facts or patterns change
    teams: tuple[int, ...]  # each seat's team
    state: np.dtype  # must differ from every other game's
    start: Callable[[], np.ndarray]  # an array of one state
    operations: Mapping[Callable[..., Any], Callable[..., Any]]
    max_actions: int  # in one position
    max_steps: int  # in one game, passes and chance outcomes included
    notation: Callable[[int], str]
    parse: Callable[[str], list[int]]  # a whole game's text; raises ValueError
    kind: Callable[[int], str]  # play, pass, cube or bid
    score: Callable[[np.ndarray], np.ndarray]  # payoffs scaled to 0..1
    facts: Mapping[str, type[np.generic]]
    pass_action: int = NO_ACTION
    patterns: Patterns | None = None

    def __post_init__(self) -> None:
        if _rules.setdefault(numba.from_dtype(self.state), self.operations) != self.operations:
            raise ValueError(f"{self.name} needs a state type that no other game has")

    @property
    def seats(self) -> int:
        return len(self.teams)

    def action_buffer(self, *levels: int) -> np.ndarray:
        """Room for `legal` to write into."""
        return np.empty((*levels, self.max_actions), np.int64)


def win_draw_loss(payoffs: np.ndarray) -> np.ndarray:
    """The score of a game in which only the winner counts, not the margin."""
    return (np.sign(payoffs) + 1) / 2
