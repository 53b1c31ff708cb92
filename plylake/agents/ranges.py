"""How far the dials of each game's ladder turn, and how large that ladder usually is."""

from collections.abc import Mapping
from dataclasses import dataclass, field

FLAWS = ("untrained", "noisy", "careless", "greedy", "quirky")


@dataclass(frozen=True)
class Ranges:
    agents: int = 300
    games: int = 48  # by each agent
    training_games: int = 150_000  # behind the strongest rung
    flaws: tuple[str, ...] = FLAWS
    most_depth: int = 4
    most_exact: int = 8  # plies from the end
    unit: float = 1  # of noise and style, in the evaluator's values
    # To a search, winning now and winning later are the same, and so are all ways to lose. People
    # take a win and block a threat all the same, and this is what that is worth to an agent.
    urgency: float = 0
    lures: Mapping[str, float] = field(default_factory=dict)  # facts that draw a greedy agent


RANGES = {
    "othello": Ranges(),
    "connect_four": Ranges(flaws=(*FLAWS, "inattentive"), urgency=6),
    "four_in_a_row": Ranges(
        games=80, flaws=(*FLAWS, "inattentive"), most_depth=3, most_exact=6, urgency=6
    ),
    # Dice hide most differences in strength, so fewer agents play more games.
    "backgammon": Ranges(
        agents=120,
        games=320,
        training_games=200_000,
        most_depth=1,
        most_exact=1,
        unit=0.01,
        lures={"n_blots": -4, "n_hits": 4},
    ),
    "chess": Ranges(
        agents=240,
        games=20,
        flaws=FLAWS[1:],
        most_depth=8,
        unit=10,
        lures={"is_capture": 6, "gave_check": 8, "piece": 0.5},
    ),
}
