"""Calls to somebody's plain rules, with a clear error for each way in which they can be wrong."""

import dataclasses
import inspect
import reprlib
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from plylake.rules import interface
from plylake.rules.plain import CHANCE, Rules
from plylake.support.chance import seed_of
from plylake.support.errors import PlylakeError

_ATOMS = frozenset({int, bool, float, str, bytes, type(None)})
_ACTORS = {0: 0, 1: 1, CHANCE: interface.CHANCE}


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


class CheckedRules:
    """Use its methods inside `guarded`."""

    def __init__(self, name: str, rules: Rules) -> None:
        self.name, self.rules = name, rules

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
            return interface.OVER, self._lead(outcome)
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
            if actor == interface.OVER:
                return payoff, played
            moves = self.moves(state)
            played[actor].append(move := moves[int(rng.random() * len(moves))])
            state = self.after(state, move)
        raise interface.endless(self.name, self.rules.most_moves)
