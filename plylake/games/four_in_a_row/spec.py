"""Four-in-a-row, as plylake sees it."""

from pathlib import Path

from plylake.agents.settings import FLAWS, Ranges
from plylake.games.four_in_a_row.columns import FACTS, WORDING
from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="four_in_a_row",
    rules=lazily("plylake.games.four_in_a_row.rules:FOUR_IN_A_ROW"),
    folder=Path(__file__).parent,
    facts=FACTS,
    wording=WORDING,
    judges={"fast": lazily("plylake.judges.finding:from_weights")},
    thresholds={"mistake_loss": 0.3, "blunder_loss": 1, "middle_ply": 6, "end_ply": 14},
    whole_game_horizons=[1, 2, 3, 5, 10],
    headline={"game": 3},
    formats={"boards": lazily("plylake.games.four_in_a_row.reader:BOARDS")},
    ranges=Ranges(games=80, flaws=(*FLAWS, "inattentive"), most_depth=3, most_exact=6, urgency=6),
    board=lazily("plylake.games.four_in_a_row.picture:BOARD"),
)
