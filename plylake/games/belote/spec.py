"""Belote, as plylake sees it."""

from pathlib import Path

from plylake.agents.settings import GameCounts, Profile
from plylake.games.belote.columns import FACTS, JUDGED_FACTS, WORDING
from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="belote",
    rules=lazily("plylake.games.belote.rules:BELOTE"),
    folder=Path(__file__).parent,
    facts=FACTS,
    wording=WORDING,
    judged_facts=JUDGED_FACTS,
    judges={"fast": lazily("plylake.games.belote.judge:DoubleDummyJudge")},
    loss_unit="points",
    solver=lazily("plylake.games.belote.solve:SOLVER"),
    thresholds={"mistake_loss": 10, "blunder_loss": 30, "middle_ply": 18, "end_ply": 30},
    more_horizons=[9],  # a call and eight cards, so never more than one deal that is played
    headline={"move": 9},
    dial_ladder=lazily("plylake.games.belote.ladder:LADDER"),
    lesson=lazily("plylake.games.belote.agents.lessons:card_play"),
    # Networks play only the cards.
    network_player=lazily("plylake.games.belote.agents.players:Player"),
    beliefs=lazily("plylake.games.belote.beliefs:train_beliefs"),
    profile=Profile(
        channels=(),
        hidden=(192, 96),
        n_steps=32,  # the whole deal
        exploration=0.08,
        learning_rate=1e-3,
        batch=256,
        opening=0,
        moves=40,
        head_start=1_500,
        full=GameCounts(training=60_000, league=2_000, observed=800, random=500),
        quick=GameCounts(training=15_000, league=600, observed=100, random=100),
    ),
    board=lazily("plylake.games.belote.picture:BOARD"),
)
