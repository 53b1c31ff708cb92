"""Leduc hold'em, as plylake sees it."""

from functools import partial
from pathlib import Path

from plylake.agents.settings import GameCounts, Profile
from plylake.games.leduc_holdem.rules import FACTS, LEDUC, WORDING
from plylake.rules.pgx_adapter import pgx_game
from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="leduc_holdem",
    rules=partial(pgx_game, "leduc_holdem", LEDUC),
    folder=Path(__file__).parent,
    facts=FACTS,
    wording=WORDING,
    judges={"fast": lazily("plylake.judges.equilibrium:EquilibriumJudge")},
    loss_unit="chips",
    thresholds={"mistake_loss": 0.25, "blunder_loss": 1, "middle_ply": 2, "end_ply": 4},
    profile=Profile(
        channels=(),
        hidden=(64, 64),
        n_steps=8,  # the whole hand: the opponent's values know nothing of the mover's card
        exploration=0.2,
        learning_rate=1e-4,
        batch=256,
        opening=0,
        moves=5,
        head_start=1_000,
        full=GameCounts(training=400_000, league=16_000, observed=6_000, random=100_000),
        quick=GameCounts(training=40_000, league=1_500, observed=600, random=10_000),
    ),
    board=lazily("plylake.games.leduc_holdem.picture:BOARD"),
)
