"""Connect Four, as plylake sees it."""

from pathlib import Path

from plylake.agents.settings import FLAWS, GameCounts, Profile, Ranges
from plylake.games.connect_four.columns import FACTS, WORDING
from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="connect_four",
    rules=lazily("plylake.games.connect_four.rules:CONNECT_FOUR"),
    folder=Path(__file__).parent,
    facts=FACTS,
    wording=WORDING,
    judges={"fast": lazily("plylake.judges.finding:from_weights")},
    endgame=lazily("plylake.games.connect_four.solver.batch:ConnectFourEndgame"),
    solver=lazily("plylake.games.connect_four.solve:SOLVER"),
    thresholds={"mistake_loss": 0.3, "blunder_loss": 1, "middle_ply": 10, "end_ply": 24},
    ranges=Ranges(flaws=(*FLAWS, "inattentive"), urgency=6),
    profile=Profile(
        channels=(24, 24),
        hidden=(128,),
        n_steps=4,
        exploration=0.1,
        learning_rate=3e-3,
        batch=128,
        opening=2,
        moves=24,
        head_start=400,
        full=GameCounts(training=50_000, league=600, observed=600, random=10_000),
        quick=GameCounts(training=2_000, league=60, observed=60, random=3_000),
        compares_kinds=True,
    ),
    board=lazily("plylake.games.connect_four.picture:BOARD"),
)
