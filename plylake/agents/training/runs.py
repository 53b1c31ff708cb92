"""Training runs, and the worker processes that carry them out."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from plylake.agents.profiles import CHECKPOINTS
from plylake.support.errors import PlylakeError
from plylake.support.extras import require_study
from plylake.support.parallel import cores

# Workers share the cores among themselves, and the last setting lets a GPU repeat its results.
_SETTINGS = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "JAX_PLATFORMS": "cpu",
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
}


@dataclass(frozen=True)
class Run:
    name: str  # which is also its seed
    games: int
    folder: str
    teacher: str | None = None  # a network to imitate, in place of self-play

    def checkpoint(self, number: int = CHECKPOINTS - 1) -> Path:
        return Path(self.folder) / f"{number:02}.npz"

    @property
    def is_finished(self) -> bool:
        return all(self.checkpoint(number).exists() for number in range(CHECKPOINTS))


def train_runs(game: str, runs: Sequence[Run], advance: Callable[[int], None]) -> None:
    """Finish the runs, on every core. `advance` is told of games played.

    Workers are new programs, not `multiprocessing`'s, which would import the caller's script again.
    """
    advance(sum(run.games for run in runs if run.is_finished))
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
        for each in followed:
            each.result()
