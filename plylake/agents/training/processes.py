"""The worker processes that train, which keep torch apart from LightGBM."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path

from plylake.support.errors import PlylakeError
from plylake.support.extras import require_study

# Workers share the cores among themselves, and the last setting lets a GPU repeat its results.
_SETTINGS = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "JAX_PLATFORMS": "cpu",
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
}


def run_workers(module: str, jobs: Sequence[Sequence[str]], advance: Callable[[int], None]) -> None:
    """Run the module with each job's arguments, all at once. `advance` is told of games played.

    Workers are new programs, not `multiprocessing`'s, which would import the caller's script again.
    """
    require_study("torch", "Training networks needs torch")
    with ThreadPoolExecutor(len(jobs)) as pool, ExitStack() as stack:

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
        for number, arguments in enumerate(jobs):
            errors = logs / str(number)
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(errors.open("w")),
                text=True,
                env=os.environ | _SETTINGS,
            )
            stack.callback(worker.kill)
            followed.append(pool.submit(follow, worker, errors))
        for each in as_completed(followed):
            each.result()
