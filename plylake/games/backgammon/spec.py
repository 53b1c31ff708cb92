"""Backgammon, as plylake sees it."""

from pathlib import Path

from plylake.agents.settings import GameCounts, Profile, Ranges
from plylake.games.backgammon.columns import FACTS, WORDING
from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="backgammon",
    rules=lazily("plylake.games.backgammon.rules:BACKGAMMON"),
    folder=Path(__file__).parent,
    facts=FACTS,
    wording=WORDING,
    judges={
        # It looks a roll ahead, with a network that was trained for longer.
        "strong": lazily("plylake.judges.finding:from_weights", file="judge-strong.npz"),
        "fast": lazily("plylake.judges.finding:from_weights"),
        "sage": lazily("plylake.games.backgammon.sage:sage"),
    },
    judged_tags=["match_length"],
    loss_unit="points",
    thresholds={"mistake_loss": 0.08, "blunder_loss": 0.16, "middle_ply": 12, "end_ply": 36},
    # Chosen on the stronger half of held-out agents, since no people are set aside for tuning.
    left_out={"backgammon_observation_features"},
    formats={"mat": lazily("plylake.games.backgammon.mat:MAT")},
    # Dice hide most differences in strength, so fewer agents play more games.
    ranges=Ranges(
        agents=120,
        games=320,
        training_games=200_000,
        most_depth=1,
        most_exact=1,
        unit=0.01,
        lures={"n_blots": -4, "n_hits": 4},
    ),
    profile=Profile(
        channels=(),
        hidden=(128, 64),
        n_steps=6,
        exploration=0.01,
        learning_rate=1e-3,
        batch=256,
        opening=0,
        moves=70,
        head_start=50,
        full=GameCounts(training=10_000, league=1_000, observed=600, random=1_000),
        quick=GameCounts(training=1_200, league=60, observed=40, random=200),
    ),
    board=lazily("plylake.games.backgammon.picture:BOARD"),
)
