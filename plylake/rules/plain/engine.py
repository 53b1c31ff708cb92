"""Somebody's plain rules as an engine, with a clear error for each way in which they can be wrong.

A position is a record that holds the author's own state. A move's action is a hash of its notation,
so it is the same in every process, and the author need not number the moves.
"""

import dataclasses
import inspect
import reprlib
import traceback
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from random import Random
from typing import Any

import numpy as np

from plylake.rules import plain
from plylake.rules.engine import Options
from plylake.rules.interface import CHANCE, OVER, endless
from plylake.rules.replay import OUTCOME_BITS
from plylake.support.chance import seed_of
from plylake.support.errors import PlylakeError

POSITION = np.dtype([("actor", "i1"), ("payoff", "f8"), ("state", "O")])
MOST_LEGAL_MOVES = np.iinfo(np.int16).max  # the lake's type for their number
MOST_NAMED = 2**17  # moves that were only read, so that a server's callers cannot fill its memory

_ATOMS = frozenset({int, bool, float, str, bytes, type(None)})
_ACTORS = {0: 0, 1: 1, plain.CHANCE: CHANCE}


def _canonical(value: Any) -> Any:
    if type(value) in _ATOMS:
        return value
    if isinstance(value, tuple | list):
        return value[:] if _ATOMS.issuperset(map(type, value)) else [*map(_canonical, value)]
    if isinstance(value, set | frozenset | dict):
        members = value.items() if isinstance(value, dict) else value
        return sorted(repr(_canonical(each)) for each in members)
    if inspect.isclass(value) or inspect.isroutine(value):
        return value.__qualname__
    if dataclasses.is_dataclass(value):  # whose cached properties are no part of it
        return _canonical([getattr(value, each.name) for each in dataclasses.fields(value)])
    return _canonical([*value] if isinstance(value, Iterator) else value.__reduce_ex__(2)[1:])


def key_of(state: Any) -> int:
    """64 bits that are the same in every process, which neither `hash` nor a pickle is."""
    return seed_of(_canonical(state))


def action_of(text: str) -> int:
    return seed_of(text) >> 11  # JavaScript's numbers hold 53 bits


class PlainEngine:
    """The methods that take one of the author's states must be used inside `guarded`."""

    # `plain_game` finds these in random games.
    width: int
    playouts: int  # of the judge
    behaviour: int  # a hash, which shows most changes to the rules even if their version stays

    def __init__(self, name: str, rules: plain.Rules) -> None:
        self.name, self.rules = name, rules
        self._actions: dict[Hashable, int] = {}
        self._moves: dict[int, Any] = {}

    def fault(self, what: str, *state: Any) -> PlylakeError:
        where = "".join(f" The state is {each!r:.300}." for each in state)
        return PlylakeError(f"The rules of {self.name} are at fault: {what}.{where}")

    @contextmanager
    def guarded(self, *states: Any) -> Iterator[None]:
        """Blames the rules for an exception, and for a change to any of `states`."""
        try:
            keys = [*map(key_of, states)]
            yield
            if keys != [*map(key_of, states)]:
                raise self.fault("they changed a state in place. Copy it, and change the copy")
        except PlylakeError:
            raise
        except Exception as error:
            call = "their states or moves"
            for frame, line in traceback.walk_tb(error.__traceback__):
                if frame.f_locals.get("self") is self.rules:
                    names, _, _, values = inspect.getargvalues(frame)
                    given = ", ".join(reprlib.repr(values.get(name)) for name in names[1:])
                    code = frame.f_code
                    call = f"{code.co_name}({given}), at {code.co_filename}, line {line},"
            raise self.fault(f"{call} raised {error!r}") from error

    def _lead(self, outcome: Any) -> float:
        try:
            first, second = map(float, outcome)
            if isinstance(outcome, dict | set):  # whose keys would be read as points
                raise TypeError
        except (TypeError, ValueError):
            raise self.fault(
                f"an outcome is each seat's points, such as (1, 0), and not {outcome!r:.50}"
            ) from None
        return first if first == -second else first - second

    def status(self, state: Any) -> tuple[int, float]:
        """The actor, and what seat 0 wins from seat 1."""
        if (outcome := self.rules.outcome(state)) is not None:
            return OVER, self._lead(outcome)
        if (seat := self.rules.to_move(state)) not in _ACTORS:
            raise self.fault(f"`to_move` must give 0, 1 or CHANCE, and not {seat!r:.50}", state)
        return _ACTORS[seat], 0.0

    def moves(self, state: Any) -> list[Any]:
        """Sorted, since the order of a set differs from one process to the next."""
        moves: list[Any] = [*self.rules.legal_moves(state)]
        if not moves:
            raise self.fault("there is neither a legal move nor an outcome. Add a pass", state)
        try:
            moves.sort()
        except TypeError:
            moves.sort(key=self.rules.notation)
        return moves

    def after(self, state: Any, move: Any) -> Any:
        if (following := self.rules.apply(state, move)) is None:
            raise self.fault("`apply` must return a new state, and leave the old one as it was")
        return following

    def playout(self, state: Any, rng: Random) -> tuple[float, Any]:
        """`walk`, or the rules' own quicker way."""
        quick = self.rules.playout(state, rng)
        return (self._lead(quick[0]), quick[1]) if quick else self.walk(state, rng)

    def walk(self, state: Any, rng: Random) -> tuple[float, Any]:
        """Play on at random. Returns seat 0's payoff, and the moves of each seat."""
        played: tuple[list[Any], ...] = ([], [], [])  # chance's are the last
        for _ in range(self.rules.most_moves + 1):
            actor, payoff = self.status(state)
            if actor == OVER:
                return payoff, played
            moves = self.moves(state)
            played[actor].append(move := moves[int(rng.random() * len(moves))])
            state = self.after(state, move)
        raise endless(self.name, self.rules.most_moves)

    def positions(self, states: list[Any]) -> np.ndarray:
        return np.array([(*self.status(state), state) for state in states], POSITION)

    def _learn(self, move: Any) -> None:
        text = self.rules.notation(move)
        if not isinstance(text, str) or text.split() != [text]:
            raise self.fault(f"`notation` must give one word, and gives {text!r} for {move!r}")
        if (read := self.rules.parse(text)) != move:
            raise self.fault(f"`notation` writes {move!r} as {text!r}, and `parse` reads {read!r}")
        self._moves[action_of(text)] = move
        self._actions[move] = action_of(text)

    def _legal(self, actor: int, state: Any) -> list[int]:
        moves = [] if actor == OVER else self.moves(state)
        try:
            distinct = dict.fromkeys(moves)
        except TypeError as error:
            raise self.fault(f"a move must be hashable, as a tuple is ({error})") from None
        if len(distinct) > MOST_LEGAL_MOVES:
            raise self.fault(f"there are over {MOST_LEGAL_MOVES:,} legal moves. Split the turn")
        for move in distinct:
            if move not in self._actions:
                self._learn(move)
        if actor == CHANCE:
            return [*map(self._outcome, moves)]
        return [self._actions[move] for move in distinct]

    def _outcome(self, move: Hashable) -> int:
        action = self._actions[move] & OUTCOME_BITS
        if (other := self._moves.setdefault(action, move)) != move:
            raise self.fault(f"the outcomes {move!r} and {other!r} get one number. Rename one")
        return action

    def options(self, states: np.ndarray) -> Options:
        with self.guarded():
            lists = [*map(self._legal, states["actor"].tolist(), states["state"])]
        actions = np.array([action for each in lists for action in each], np.int64)
        return Options(actions, np.cumsum([0, *map(len, lists)]))

    def moves_of(self, actions: np.ndarray) -> list[Any]:
        return [self._moves[action] for action in actions.tolist()]

    def play(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        with self.guarded(*{id(state): state for state in states["state"]}.values()):
            return self.positions([*map(self.after, states["state"], self.moves_of(actions))])

    def payoffs(self, states: np.ndarray) -> np.ndarray:
        return np.column_stack([states["payoff"], 0 - states["payoff"]])

    def keys(self, states: np.ndarray) -> np.ndarray:
        with self.guarded():
            return np.array([*map(key_of, states["state"])], np.uint64).view(np.int64)

    def measure(self, states: np.ndarray, actions: np.ndarray) -> dict[str, np.ndarray]:
        if not (facts := self.rules.facts):
            return {}
        with self.guarded():
            rows = [*map(self.rules.measure, states["state"], self.moves_of(actions))]
            if any(facts.keys() - row.keys() for row in rows):
                raise self.fault(f"`measure` must give all of {', '.join(facts)}")
            for name in (name for name in facts if facts[name] is int):
                if any(row[name] % 1 for row in rows):
                    raise self.fault(f"`measure` gives fractions for {name}. Make it a float")
            return {name: np.array([row[name] for row in rows], facts[name]) for name in facts}

    def notation(self, action: int) -> str:
        with self.guarded():
            return self.rules.notation(self._moves[action]) if action in self._moves else "?"

    def read(self, word: str) -> int:
        """A word in the wrong case is the same move. Raises ValueError for one that is no move."""
        for text in (word, word.lower(), word.upper()):
            with suppress(Exception):
                action = action_of(self.rules.notation(move := self.rules.parse(text)))
                if len(self._moves) < MOST_NAMED:
                    self._moves.setdefault(action, move)
                return action
        raise ValueError(f"{word[:20]!r} is no move of {self.name}")

    def choices(self, states: np.ndarray) -> Any:
        raise NotImplementedError("plain rules have no view for a network")

    views = choices
