"""Compare the backgammon judge's losses with GNU Backgammon's, play by play.

    python benchmarks/backgammon_judge.py FOLDER JUDGE [PLAYS]

FOLDER has `checker_decisions.csv`, as in lassehjorthmadsen/bglab. With PLAYS, so many of them are
drawn at random.
"""

import base64
import sys
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl
from scipy import stats

from plylake.games.backgammon.board import BAR, CENTRED, CHECKERS, OFF
from plylake.games.backgammon.rules import BACKGAMMON
from plylake.judges.finding import shipped_judge
from plylake.judges.protocol import Cases
from plylake.rules.replay import Steps, replay
from plylake.skill.scoring.ranking import spearman

BLUNDER = 0.08
FEWEST_PLAYS, FEWEST_PLAYERS = 100, 20


def matches(rows: pl.DataFrame) -> dict[str, np.ndarray]:
    """What a match id says of the cube and the score, with the mover as seat 0."""
    ids = [int.from_bytes(base64.b64decode(code)[:9], "little") for code in rows["match_id"]]

    def field(first: int, bits: int) -> np.ndarray:
        return np.array([each >> first & 2**bits - 1 for each in ids])

    movers, owners, scores = field(6, 1), field(4, 2), np.array([field(36, 15), field(51, 15)]).T
    return {
        "doubles": field(0, 4),
        "cube_owner": np.where(owners == 3, CENTRED, owners ^ movers),
        "match_length": field(21, 15)[:, None].repeat(2, 1),
        "match_score": np.where(movers[:, None], scores[:, ::-1], scores),
    }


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
    rows = rows.filter(pl.col("played").str.contains("/"))
    rows = rows.sample(min(int(plays), len(rows)), seed=0)
    codes = [
        BACKGAMMON.parse_move(f"{dice}: {play}") for dice, play in rows["dice", "played"].rows()
    ]
    starts, match = positions(rows), matches(rows)
    starts["doubles"], starts["cube_owner"] = match.pop("doubles"), match.pop("cube_owner")
    played = replay(BACKGAMMON, Steps.of_lists([[code] for code in codes]), starts)
    kept, every = played.steps.game_of_step, np.ones(len(played.states), bool)
    conditions = {name: each[kept] for name, each in match.items()}
    cases, began = (
        Cases(played.states, played.steps.actions, every, every, {}, conditions),
        process_time(),
    )
    losses = shipped_judge(BACKGAMMON, judge).facts(cases, lambda _: None)["loss"]
    milliseconds = 1000 * (process_time() - began) / len(losses)
    rows = rows[kept].select(
        pl.col("player").str.to_lowercase(), theirs=pl.col("equity_loss").abs(), ours=losses
    )
    ours, theirs = rows["ours"].to_numpy(), rows["theirs"].to_numpy()
    players = rows.group_by("player").agg(pl.mean("ours", "theirs"), n=pl.len())
    players = players.filter(pl.col("n") >= FEWEST_PLAYS)
    print(f"{len(rows):,} plays, of {len(codes):,}, at {milliseconds:.1f} ms of a core each")
    print(f"Mean loss: {ours.mean():.4f}, and GNU Backgammon's {theirs.mean():.4f}")
    print(f"By play: r = {stats.pearsonr(ours, theirs)[0]:.3f}, ρ = {spearman(ours, theirs):.2f}")
    print(f"Both or neither find a loss in {np.mean((ours > 0) == (theirs > 0)):.0%}")
    caught = np.mean(ours[theirs >= BLUNDER] >= BLUNDER / 2)
    print(f"Of its losses of {BLUNDER} or more, we charge at least half of that in {caught:.0%}")
    if len(players) >= FEWEST_PLAYERS:
        print(f"By player: ρ = {spearman(players['ours'], players['theirs']):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
