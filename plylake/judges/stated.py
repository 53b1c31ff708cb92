"""The judge of a game with no engine here: it takes the evaluations that the source states."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plylake.judges.protocol import Cases, Judge
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of

REVISION = 1  # goes up with any change here that could change a fact
EVALUATIONS = ("eval", "mate")
DECISIVE = 800  # hundredths of the source's unit: a lead beyond this counts as a win


def _outcomes(game: Game, cases: Cases) -> np.ndarray:
    """[move] 1, 0 or -1 for the mover where the move ends the game by the rules, else NaN."""
    last, engine = np.flatnonzero(np.roll(cases.opens_game, -1)), engine_of(game)
    after = engine.play(cases.positions[last], cases.played[last])
    payoffs = engine.payoffs(after)[np.arange(len(last)), cases.positions["actor"][last]]
    outcomes = np.full(len(cases.played), np.nan)
    outcomes[last] = np.where(after["actor"] == OVER, np.sign(payoffs), np.nan)
    return outcomes


@dataclass(frozen=True)
class StatedJudge(Judge):
    """Reads two numbers about the position after each move, both from the first team's side.

    `eval` is its value, and `mate` the signed number of moves to a forced win.
    """

    game: Game
    training_runs: Sequence[str] = ()
    telemetry = EVALUATIONS

    @property
    def version(self) -> str:
        return f"stated-{REVISION}.{self.game.version}"

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        values, mates = (cases.telemetry[name] for name in self.telemetry)
        # Rounding drops the binary noise of 100 × 0.07, and keeps the digits of any source.
        clipped = np.round(100 * np.clip(values, -DECISIVE / 100, DECISIVE / 100), 4)
        stated = np.where(np.abs(mates) > 0, np.sign(mates) * DECISIVE, clipped)
        teams = np.array(self.game.teams)
        sign = np.where(teams[cases.positions["actor"]] == teams[0], 1, -1)
        # No source evaluates the start, and a value made up for it would pass for a measurement.
        before = sign * np.where(cases.opens_game, np.nan, np.roll(stated, 1))
        outcomes = _outcomes(self.game, cases)
        after = np.where(np.isnan(outcomes), sign * stated, outcomes * DECISIVE)
        advance(int(cases.wanted.sum()))
        facts = {"best_value": before, "loss": np.maximum(before - after, 0)}
        # Adding zero turns minus zero into zero.
        return {
            name: np.asarray(each[cases.wanted] + 0, np.float32) for name, each in facts.items()
        }
