"""Chess judged by a UCI engine, which values the position before each move and the one after."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from plylake.games.chess.fen import write_fen
from plylake.judges.protocol import Cases, Judge
from plylake.judges.stated import DECISIVE
from plylake.rules.interface import NO_ACTION, OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.search.uci import Line, borrowed, find_program
from plylake.support.parallel import ordered_map, slices

REVISION = 1  # goes up with any change here that could change a fact
DEPTHS = {"fast": 8, "strong": 12}
MOVES_PER_TASK = 100
REMEMBERED = 2**18  # positions; openings repeat, and one move's outcome is the next one's start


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
class UciJudge(Judge):
    game: Game
    name: str
    program: str
    training_runs: Sequence[str] = ()

    @cached_property
    def version(self) -> str:
        with borrowed(self.program, "judge") as engine:
            words = re.findall(r"[a-z0-9.]+", engine.name.lower())
        return "-".join([self.name, *words[:6], f"{REVISION}.{self.game.version}"])

    def remedy(self, version: str) -> str:
        return (
            f"The model needs judge {version}, and {self.program} gives {self.version}. Set "
            "PLYLAKE_UCI to that engine (any Stockfish from 15.1 on stands in for another), or "
            "make a model for yours: `plylake ladder chess`, "
            f"`plylake build --judge {self.name}` and `plylake train chess`."
        )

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


def fast(game: Game) -> UciJudge:
    return UciJudge(game, "fast", find_program())


def strong(game: Game) -> UciJudge:
    return UciJudge(game, "strong", find_program())
