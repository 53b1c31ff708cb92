"""The judge of a game with no engine here: it takes the evaluations that the source states."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from plylake.games.interface import OVER, Game, payoff, play
from plylake.search.cases import Cases
from plylake.support.jit import kernel

REVISION = 1  # goes up with any change here that could change a fact
DECISIVE = 800  # hundredths of the source's unit: a lead beyond this counts as a win


@kernel
def _play_last(states: np.ndarray, played: np.ndarray, payoffs: np.ndarray) -> None:
    for row, state in enumerate(states):
        mover = state.actor
        play(state, played[row])
        payoffs[row] = payoff(state, mover) if state.actor == OVER else np.nan


def _outcomes(cases: Cases) -> np.ndarray:
    """[move] 1, 0 or -1 for the mover where the move ends the game by the rules, else NaN."""
    last = np.flatnonzero(np.roll(cases.opens_game, -1))
    payoffs, outcomes = np.empty(len(last)), np.full(len(cases.played), np.nan)
    _play_last(cases.positions[last], cases.played[last], payoffs)
    outcomes[last] = np.sign(payoffs)
    return outcomes


@dataclass(frozen=True)
class StatedJudge:
    """Reads two numbers about the position after each move, both from the first team's side.

    `eval` is its value, and `mate` the signed number of moves to a forced win.
    """

    game: Game
    telemetry: ClassVar[tuple[str, ...]] = ("eval", "mate")
    training_runs: ClassVar[tuple[str, ...]] = ()

    @property
    def version(self) -> str:
        return f"stated-{REVISION}.{self.game.version}"

    def facts(self, cases: Cases, advance: Callable[[int], None]) -> dict[str, np.ndarray]:
        """A column for each fact of the wanted moves, with NaN for what is not known."""
        values, mates = (cases.telemetry[name] for name in self.telemetry)
        # Rounding drops the binary noise of 100 × 0.07, and keeps the digits of any source.
        clipped = np.round(100 * np.clip(values, -DECISIVE / 100, DECISIVE / 100), 4)
        stated = np.where(np.abs(mates) > 0, np.sign(mates) * DECISIVE, clipped)
        teams = np.array(self.game.teams)
        sign = np.where(teams[cases.positions["actor"]] == teams[0], 1, -1)
        # No source evaluates the start, and a value made up for it would pass for a measurement.
        before = sign * np.where(cases.opens_game, np.nan, np.roll(stated, 1))
        outcomes = _outcomes(cases)
        after = np.where(np.isnan(outcomes), sign * stated, outcomes * DECISIVE)
        advance(int(cases.wanted.sum()))
        facts = {"best_value": before, "loss": np.maximum(before - after, 0)}
        # Adding zero turns minus zero into zero.
        return {
            name: np.asarray(each[cases.wanted] + 0, np.float32) for name, each in facts.items()
        }
