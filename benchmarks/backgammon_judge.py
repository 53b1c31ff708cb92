"""Compare the backgammon judge's losses with GNU Backgammon's, play by play.

    python benchmarks/backgammon_judge.py FOLDER JUDGE [PLAYS]

FOLDER has `checker_decisions.csv`, as in lassehjorthmadsen/bglab.
"""

import base64
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

from plylake.games.backgammon.board import BAR, CHECKERS, OFF
from plylake.games.backgammon.rules import BACKGAMMON
from plylake.judges.finding import shipped_judge
from plylake.rules.replay import Steps, replay
from plylake.skill.scoring.ranking import spearman

BLUNDER = 0.08
FEWEST_PLAYS = 100


def positions(rows: pl.DataFrame) -> np.ndarray:
    """A position id has a 1 for each checker and a 0 after each point. The mover's are last."""
    states = np.repeat(BACKGAMMON.start(), len(rows))
    for state, (code, dice) in zip(states, rows["position_id", "dice"].rows(), strict=True):
        bits = f"{int.from_bytes(base64.b64decode(code + '=='), 'little'):080b}"[::-1]
        state["checkers"][::-1, 1:] = np.reshape(
            list(map(len, bits.split("0")[: 2 * BAR])), (2, BAR)
        )
        state["checkers"][:, OFF] = CHECKERS - state["checkers"][:, 1:].sum(axis=1)
        state["roll"], state["actor"], state["turns"] = int(max(dice) + min(dice)), 0, 2
    return states


def main(folder: str, judge: str, plays: str = "1000000") -> None:
    rows = pl.read_csv(Path(folder) / "checker_decisions.csv", schema_overrides={"dice": pl.String})
    rows = rows.filter(pl.col("played").str.contains("/")).head(int(plays))
    codes = [
        BACKGAMMON.parse_move(f"{dice}: {play}") for dice, play in rows["dice", "played"].rows()
    ]
    played = replay(BACKGAMMON, Steps.of_lists([[code] for code in codes]), positions(rows))
    verdicts = shipped_judge(BACKGAMMON, judge).verdicts(played.states, played.steps.actions)
    rows = rows[played.steps.game_of_step].select(
        pl.col("player").str.to_lowercase(), theirs=pl.col("equity_loss").abs(), ours=verdicts.loss
    )
    ours, theirs = rows["ours"].to_numpy(), rows["theirs"].to_numpy()
    players = rows.group_by("player").agg(pl.mean("ours", "theirs"), n=pl.len())
    players = players.filter(pl.col("n") >= FEWEST_PLAYS)
    print(f"{len(rows):,} plays, of {len(codes):,}")
    print(f"Mean loss: {ours.mean():.4f}, and GNU Backgammon's {theirs.mean():.4f}")
    print(f"By play: r = {stats.pearsonr(ours, theirs)[0]:.2f}, ρ = {spearman(ours, theirs):.2f}")
    print(f"Both or neither find a loss in {np.mean((ours > 0) == (theirs > 0)):.0%}")
    caught = np.mean(ours[theirs >= BLUNDER] >= BLUNDER / 2)
    print(f"Of its losses of {BLUNDER} or more, we charge at least half of that in {caught:.0%}")
    print(f"By player ({len(players)}): ρ = {spearman(players['ours'], players['theirs']):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
