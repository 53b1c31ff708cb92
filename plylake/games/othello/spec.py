"""Othello, as plylake sees it."""

from datetime import date
from functools import partial
from pathlib import Path

from plylake.agents.settings import GameCounts, Profile, Ranges
from plylake.games.othello.columns import FACTS, WORDING
from plylake.rules.spec import GameSpec, lazily

# The other judges search further than the fast one, with its weights.
_FURTHER = lazily("plylake.judges.finding:from_weights", depth=7, margin=4)

SPEC = GameSpec(
    name="othello",
    rules=lazily("plylake.games.othello.rules:OTHELLO"),
    folder=Path(__file__).parent,
    facts=FACTS,
    wording=WORDING,
    judges={
        "fast": lazily("plylake.judges.finding:from_weights"),
        "strong": partial(_FURTHER, name="strong", exact_from=12),
        "deep": partial(_FURTHER, name="deep", exact_from=18),
    },
    loss_unit="discs",
    endgame=lazily("plylake.games.othello.solver.batch:OthelloEndgame"),
    solver=lazily("plylake.games.othello.solve:SOLVER"),
    thresholds={"mistake_loss": 3, "blunder_loss": 8, "middle_ply": 20, "end_ply": 40},
    left_out={"mean_excess_loss", "mean_relative_loss"},
    scored_periods={"wthor": (date(2017, 1, 1), date(2023, 12, 31))},
    formats={
        "wthor": lazily("plylake.games.othello.readers.wthor:WTHOR"),
        "ggf": lazily("plylake.games.othello.readers.ggf:GGF"),
        "wof": lazily("plylake.games.othello.readers.wof:WOF"),
    },
    downloads={"wthor": lazily("plylake.games.othello.download:WTHOR")},
    is_written_as_pgn=True,
    ranges=Ranges(),
    profile=Profile(
        channels=(16, 16),
        hidden=(64,),
        n_steps=10,
        exploration=0.05,
        learning_rate=2e-3,
        batch=128,
        opening=4,
        moves=60,
        head_start=100,
        full=GameCounts(training=12_000, league=400, observed=400, random=3_000),
        quick=GameCounts(training=700, league=60, observed=40, random=500),
    ),
    board=lazily("plylake.games.othello.picture:BOARD"),
)
