"""Training runs, and the worker processes that carry them out."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from plylake.agents.profiles import CHECKPOINTS, Profile, checkpoint_games
from plylake.support.errors import PlylakeError
from plylake.support.extras import require_study
from plylake.support.parallel import cores

# Workers share the cores among themselves, and the last setting lets a GPU repeat its results.
_SETTINGS = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "JAX_PLATFORMS": "cpu",
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
}

IMITATORS_HEAD_START = 10  # games; a teacher's first few already teach a lot


@dataclass(frozen=True)
class Run:
    name: str  # which is also its seed
    games: int
    folder: str
    teacher: str | None = None  # a network to imitate, in place of self-play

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
    """Finish the runs, on every core. `advance` is told of games played.

    Workers are new programs, not `multiprocessing`'s, which would import the caller's script again.
    """
    for run in runs:
        if run.is_finished:
            run.state.unlink(missing_ok=True)
            advance(run.games)
    if not (waiting := [asdict(run) for run in runs if not run.is_finished]):
        return
    require_study("torch", "Training networks needs torch")
    count = min(cores(), len(waiting))
    command = [sys.executable, "-P", "-m", "plylake.agents.training.worker", game]
    with ThreadPoolExecutor(count) as pool, ExitStack() as stack:

        def follow(worker: subprocess.Popen[str], errors: Path) -> None:
            for line in worker.stdout or ():
                advance(int(line))
            if code := worker.wait():
                said = errors.read_text(errors="replace").strip().splitlines()
                raise PlylakeError(
                    f"Training stopped: {said[-1] if said else f'its process ended with {code}.'} "
                    "Run the command again to resume."
                )

        logs, followed = Path(stack.enter_context(tempfile.TemporaryDirectory())), []
        for number in range(count):
            errors = logs / str(number)
            worker = subprocess.Popen(
                [*command, json.dumps(waiting[number::count])],
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(errors.open("w")),
                text=True,
                env=os.environ | _SETTINGS,
            )
            stack.callback(worker.kill)
            followed.append(pool.submit(follow, worker, errors))
        for each in as_completed(followed):
            each.result()
