"""Plain rules as an engine. A position is a record that holds the author's own state.

A move's action is a hash of its notation, so it is the same in every process, and the author need
not number the moves.
"""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np

from plylake.rules.engine import Options
from plylake.rules.interface import CHANCE, OVER
from plylake.rules.plain.checked import CheckedRules, key_of
from plylake.rules.replay import OUTCOME_BITS
from plylake.support.chance import seed_of

POSITION = np.dtype([("actor", "i1"), ("payoff", "f8"), ("state", "O")])
MOST_LEGAL_MOVES = np.iinfo(np.int16).max  # the lake's type for their number
MOST_NAMED = 2**17  # moves that were only read, so that a server's callers cannot fill its memory


def action_of(text: str) -> int:
    return seed_of(text) >> 11  # JavaScript's numbers hold 53 bits


class PlainEngine(CheckedRules):
    # `plain_game` finds these in random games.
    width: int
    playouts: int  # of the judge
    behaviour: int  # a hash, which shows most changes to the rules even if their version stays

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._actions: dict[Hashable, int] = {}
        self._moves: dict[int, Any] = {}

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
