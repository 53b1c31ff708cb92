"""Runs of training by Q-learning or imitation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from plylake.agents.profiles import CHECKPOINTS, checkpoint_games, profile_of
from plylake.agents.settings import Profile
from plylake.agents.training.processes import run_workers
from plylake.rules.registry import get_game

BIDDING_LESSON, BELIEF_LESSON = "bidding", "beliefs"
IMITATORS_HEAD_START = 10  # games; a teacher's first few already teach a lot


@dataclass(frozen=True)
class Run:
    name: str  # which is also its seed
    games: int
    folder: str
    teacher: str | None = None  # a network to imitate, in place of self-play
    lesson: str | None = None  # in a game with several networks; `teacher` is then its data

    def checkpoint(self, number: int = CHECKPOINTS - 1) -> Path:
        return Path(self.folder) / f"{number:02}.npz"

    def schedule(self, profile: Profile) -> list[int]:
        """The games before each checkpoint."""
        head_start = IMITATORS_HEAD_START if self.teacher else profile.head_start
        return checkpoint_games(self.games, head_start)

    @property
    def state(self) -> Path:
        """What an unfinished run resumes from."""
        return Path(self.folder) / "state.pt"

    @property
    def is_finished(self) -> bool:
        return all(self.checkpoint(number).exists() for number in range(CHECKPOINTS))


def train_runs(game: str, runs: Sequence[Run], advance: Callable[[int], None]) -> None:
    """Finish the runs, on every core. `advance` is told of games played."""
    for run in runs:
        if run.is_finished:
            run.state.unlink(missing_ok=True)
            advance(run.games)
    if waiting := [(profile_of(get_game(game)), run) for run in runs if not run.is_finished]:
        run_workers("plylake.agents.training.worker:train", game, waiting, advance)
