"""What a game says of its agents: how far their dials turn, and how their networks are trained."""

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
    most_playouts: int = 0  # in place of those two, for plain rules: by default the judge's
    unit: float = 1  # of noise and style, in the evaluator's values
    # To a search, winning now and winning later are the same, and so are all ways to lose. People
    # take a win and block a threat all the same, and this is what that is worth to an agent.
    urgency: float = 0
    lures: Mapping[str, float] = field(default_factory=dict)  # facts that draw a greedy agent


@dataclass(frozen=True)
class GameCounts:
    """Numbers of games."""

    training: int  # in each run of self-play
    league: int  # by each checkpoint, to measure it
    observed: int  # by each rung, to be read
    random: int  # for tactical density


@dataclass(frozen=True)
class Profile:
    channels: tuple[int, ...]  # of the convolutions, which only a board has
    hidden: tuple[int, ...]
    n_steps: int  # moves that a target looks ahead
    exploration: float  # the chance of a random move in self-play
    learning_rate: float
    batch: int
    opening: int  # random plies that start each game, or greedy agents would repeat themselves
    moves: int  # in a typical game
    head_start: int  # games; see `training.runs.checkpoint_games`
    full: GameCounts
    quick: GameCounts
    compares_kinds: bool = False  # whether its study also tries every kind of ladder
