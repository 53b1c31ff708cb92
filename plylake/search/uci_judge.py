"""Chess judged by a UCI engine, which values the position before each move and the one after."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from plylake.games.chess.fen import write_fen
from plylake.games.interface import NO_ACTION, OVER, Game
from plylake.games.kernel_engine import engine_of
from plylake.search.cases import Cases
from plylake.search.stated import DECISIVE
from plylake.search.uci import Line, borrowed
from plylake.support.parallel import ordered_map, slices

REVISION = 1  # goes up with any change here that could change a fact
DEPTHS = {"fast": 8, "strong": 12}
MOVES_PER_TASK = 100
REMEMBERED = 2**18  # positions; openings repeat, and one move's outcome is the next one's start

# From 15.1 on, Stockfish scales its scores so that 100 centipawns win half of its own games.
_SCALED_STOCKFISH = re.compile(r"-stockfish-(15\.1|1[6-9]|[2-9][0-9]|dev)\b.*(?=-)")


def are_comparable(version: str | None, other: str | None) -> bool:
    """Whether a model that learnt from one judge's losses can read the other's."""
    return len({_SCALED_STOCKFISH.sub("-stockfish", each or "") for each in (version, other)}) == 1


@lru_cache(REMEMBERED)
def _best_line(program: str, depth: int, fen: str) -> Line:
    with borrowed(program, "judge") as engine:
        return engine.search(fen, depth, {})[0]


def clipped(line: Line) -> int:
    if line.mate is not None:
        return DECISIVE if line.mate > 0 else -DECISIVE
    return max(-DECISIVE, min(DECISIVE, line.centipawns or 0))


def action_of(game: Game, state: np.void, move: str | None) -> int:
    """The legal action that an engine's move names, else NO_ACTION."""
    actions = engine_of(game).options(np.array([state])).actions.tolist()
    return next((action for action in actions if game.notation(action) == move), NO_ACTION)


@dataclass(frozen=True)
class UciJudge:
    game: Game
    name: str
    program: str
    telemetry: ClassVar[tuple[str, ...]] = ()
    training_runs: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def version(self) -> str:
        with borrowed(self.program, "judge") as engine:
            words = re.findall(r"[a-z0-9.]+", engine.name.lower())
        return "-".join([self.name, *words[:6], f"{REVISION}.{self.game.version}"])

    def best_line(self, state: np.void) -> Line:
        if state["actor"] == OVER:
            return Line(None, None, 0) if state["mated"] else Line(None, 0, None)
        return _best_line(self.program, DEPTHS[self.name], write_fen(state))

    def _verdict(self, before: np.void, played: int, after: np.void) -> tuple[int, int, int]:
        line = self.best_line(before)
        # Two searches never quite agree, and the engine's own move must not pay for that.
        if line.move == self.game.notation(played):
            return played, clipped(line), 0
        loss = max(0, clipped(line) + clipped(self.best_line(after)))
        return action_of(self.game, before, line.move) if loss else played, clipped(line), loss

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        """A column for each fact of the wanted moves."""
        before, played = cases.positions[cases.wanted], cases.played[cases.wanted]
        after = engine_of(self.game).play(before, played)

        def judge(part: slice) -> list[tuple[int, int, int]]:
            return list(map(self._verdict, before[part], played[part].tolist(), after[part]))

        verdicts = []
        for found in ordered_map(judge, slices(len(played), MOVES_PER_TASK)):
            verdicts += found
            advance(len(found))
        actions, values, losses = np.array(verdicts, np.int64).reshape(-1, 3).T
        return {
            "best_action": actions,
            "best_value": values.astype(np.float32),
            "loss": losses.astype(np.float32),
        }
