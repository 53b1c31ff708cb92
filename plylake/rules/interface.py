"""The one interface that every game stands behind.

A position is a NumPy record with an `actor` field: the seat to move, `CHANCE` or `OVER`. Generic
kernels call the operations below, and Numba picks the game's own version from the record's type
while it compiles. So replay, search and the league are written once, run at a hand-written
kernel's speed, and can be cached, which closures over a game's functions cannot.

A record may name a move in a way that only the position explains: Nf3 does not say which knight.
So `Game.parse` returns *written codes*, `resolve` finds the action that a code means, and `spell`
goes the other way. In a game whose notation needs no position, the codes are the actions.
A code may also state the chance outcome before its move, as `31: 8/5 6/5` states the dice.

A game from pgx or from plain Python has no kernels. It has an `adapter` instead, which works on
arrays of positions.

What a game must honour (`conformance.py` checks it):

- Seat 0 acts first from the usual start, and a seat may act several times in a row.
- No action is negative, and every action is a written code for itself.
- A chance outcome is an action of `CHANCE`. Each entry of `legal` is equally likely there.
- A seat with nothing to do has one legal action, `pass_action`. No chance outcome has that
  number, or an omitted pass could not be told from a written one. Such passes never run on
  for more than one round of the table.
- A game with kernels ends on a seat's action, never on a chance outcome.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from plylake.rules.engine import Adapter, View
from plylake.support.errors import PlylakeError
from plylake.support.jit import by_record, helper
from plylake.support.jit.sources import chosen_by

if TYPE_CHECKING:
    import polars as pl

State: TypeAlias = Any  # one record of a game's `state` type
Operation = TypeVar("Operation", bound=Callable[..., Any])

CHANCE = -1
OVER = -2
NO_ACTION = -1
SEVERAL_ACTIONS = -2

_rules: dict[np.dtype, Mapping[Callable[..., Any], Any]] = {}


def _operation(stub: Operation) -> Operation:
    own = by_record(stub, lambda: {kind: x[own] for kind, x in _rules.items() if own in x})
    return own


def _optional_operation(default: Operation) -> Operation:
    own = by_record(default, lambda: {kind: x.get(own, default) for kind, x in _rules.items()})
    return own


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


@_operation
def observe(state: State, seat: int, out: np.ndarray) -> None:
    """Write `Game.view` for the seat that has just moved, flattened, over zeros."""
    raise NotImplementedError


@_optional_operation
def standing(state: State, seat: int) -> float:
    """At the end, the payoff in the evaluator's unit. Before it, what a greedy player counts."""
    return payoff(state, seat)


@_optional_operation
def resolve(state: State, code: int, actions: np.ndarray) -> int:
    """The legal action that a written code means, else `NO_ACTION` or `SEVERAL_ACTIONS`.

    Any int64 must be safe as a code. `actions` is spare room for `legal`. At `CHANCE`, a code
    that states an outcome as well as a move gives the outcome, and is then resolved once more.
    """
    allowed = False
    for index in range(legal(state, actions)):
        allowed |= actions[index] == code
    return code if allowed else NO_ACTION


@_optional_operation
def interrupt(state: State, code: int) -> None:
    """Make a seat the actor, if `code` is an action that it may take here unasked.

    Only replay calls this. It serves a right that is mostly left unused, such as doubling, which
    would otherwise put a refusal before every turn. At `OVER` it may let a game go on past a rule
    that people overlook. Any int64 must be safe as a code.
    """


@_optional_operation
def spell(before: State, action: int, after: State) -> int:
    """The written code by which the game's standard notation names a legal action."""
    return action


@_optional_operation
def can_win(state: State, spare: np.ndarray, actions: np.ndarray) -> bool:
    """Whether the seat to move can win with one action. `spare` and `actions` are spare room.

    At `CHANCE` this says no. A game in which a rival of the last mover always comes next may say
    instead whether some outcome lets that rival win.
    """
    for index in range(legal(state, actions)):
        spare[0] = state
        play(spare[0], actions[index])
        if has_won(spare[0], state.actor):
            return True
    return False


@helper
def has_won(state: State, seat: int) -> bool:
    return state.actor == OVER and payoff(state, seat) > 0


def always_play(action: int) -> str:
    return "play"


def win_draw_loss(payoffs: np.ndarray) -> np.ndarray:
    """The score of a game in which only the winner counts, not the margin."""
    return np.asarray((np.sign(payoffs) + 1) / 2)


@dataclass(frozen=True)
class Patterns:
    """The size of a game's linear evaluator."""

    weights: int
    active: int  # room enough for `patterns` to write into
    twins: Callable[[], np.ndarray]  # for each weight, its mirror image, which must stay equal
    per_payoff: int = 1  # the evaluator's units in one of the payoff's


@dataclass(frozen=True, eq=False, kw_only=True)
class Game:
    """A game's rules. Making one registers its operations for the generic kernels."""

    name: str
    version: int  # goes up when the rules, facts or patterns change
    teams: tuple[int, ...] = (0, 1)  # each seat's team
    state: np.dtype  # must differ from every other game's
    start: Callable[[], np.ndarray]  # an array of one state
    operations: Mapping[Callable[..., Any], Callable[..., Any]] = field(default_factory=dict)
    max_actions: int  # in one position
    max_steps: int  # in one game, passes and chance outcomes included
    notation: Callable[[int], str]  # of a written code, and so of an action; never raises
    parse: Callable[[str], list[int]]  # a whole game's text, as written codes; raises ValueError
    kind: Callable[[int], str] = always_play  # play, pass, cube or bid
    score: Callable[[np.ndarray], np.ndarray] = win_draw_loss  # payoffs scaled to 0..1
    facts: Mapping[str, type[np.generic]]
    sides: tuple[str, ...] = ()  # what records call the seats, in lower case
    stake: float | None = None  # the payoff that scores 1, where the score is linear in it
    win_payoff: float | None = None  # in a game where all wins are worth the same
    margins_on_time: tuple[float, ...] = ()  # payoffs that are awarded when a clock runs out
    most_payoff: float = 1  # that a seat can get, in a game with no luck
    small_loss: float = 0.05  # in a judge's unit: a loss that even a strong player often makes
    pass_action: int = NO_ACTION
    patterns: Patterns | None = None
    view: View | None = None  # in a game that networks can play
    adapter: Adapter | None = None  # in place of `operations`
    holds_gil: bool = False  # so that only processes can share its work
    has_secrets: bool = False  # whether a seat cannot see the whole position
    dealt_first: int = 0  # the cards that a record lists before its first move
    usual_setup: str | None = None  # `start` as text, in a game that has setups
    read_setup: Callable[[str], np.ndarray] | None = None  # see `position`
    # For `split`, in Rust's regex syntax: no look-arounds. Only separators may lie between words.
    word_pattern: str = r"\S+"
    filler_pattern: str = ""  # the words that `parse` skips, such as move numbers

    def __post_init__(self) -> None:
        if self.adapter:
            return
        chosen_by(self.state, self.operations.values())
        if _rules.setdefault(self.state, self.operations) != self.operations:
            raise ValueError(f"{self.name} needs a state type that no other game has")

    def __reduce__(self) -> tuple[Callable[[str], "Game"], tuple[str]]:
        """A worker process has its own copy of the rules, with their compiled kernels."""
        from plylake.rules.registry import get_game

        return get_game, (self.name,)

    @property
    def seats(self) -> int:
        return len(self.teams)

    @property
    def has_luck(self) -> bool:
        return bool(self.start()["actor"][0] == CHANCE)

    def position(self, setup: str | None) -> np.ndarray:
        """An array of the one state that `setup` describes, or of the usual start for None.

        Raises ValueError unless the state is one that the kernels are safe on.
        """
        if setup is None or setup == self.usual_setup:
            return self.start()
        if self.read_setup is None:
            raise ValueError(f"{self.name} cannot start from a set-up position")
        return self.read_setup(setup)

    def split(self, texts: "pl.Expr") -> "pl.Expr":
        """Each whole game's text as a list of tokens for `parse_move`.

        Only what `parse` skips is left out. Anything else stays, for `parse_move` to refuse.
        """
        import polars as pl  # here, since workers that only search never need it

        is_filler = pl.element().str.contains(f"^(?:{self.filler_pattern})$")
        return texts.str.extract_all(self.word_pattern).list.filter(~is_filler)

    def parse_move(self, token: str) -> int:
        """The written code of a text that names exactly one move. Raises ValueError otherwise."""
        codes = self.parse(token)
        if len(codes) != 1:
            raise ValueError(f"expected one move, found {len(codes) or 'none'} in {token[:20]!r}")
        return codes[0]

    def action_buffer(self, *levels: int) -> np.ndarray:
        """Room for `legal` to write into."""
        return np.empty((*levels, self.max_actions), np.int64)


def endless(game: str, steps: int) -> PlylakeError:
    return PlylakeError(
        f"A game of {game} had not ended after {steps:,} moves. Its rules must end every game, if "
        "need be by a draw after so many moves. If games can be longer, raise their `most_moves`."
    )
