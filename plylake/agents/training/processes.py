"""The worker processes that train, which keep torch apart from LightGBM."""

import pkgutil
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from plylake.rules.registry import get_game
from plylake.support.errors import PlylakeError
from plylake.support.extras import require_study
from plylake.support.parallel import cores
from plylake.support.pools import process_pool

# The last setting lets a GPU repeat its results.
_SETTINGS = {"JAX_PLATFORMS": "cpu", "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}


def _train(target: str, game: str, job: Sequence[object], progress: Connection) -> None:
    from plylake.agents.training.tensors import settle_process

    settle_process()
    pkgutil.resolve_name(target)(get_game(game), *job, progress.send)


def run_workers(
    target: str, game: str, jobs: Sequence[Sequence[object]], advance: Callable[[int], None]
) -> None:
    """Call `target(game, *job, advance)` for each job, on every core.

    `target` is `module:function`, so that only the workers import it, and torch with it.
    """
    require_study("torch", "Training networks needs torch")
    heard, progress = Pipe(duplex=False)
    with heard, progress, process_pool(min(cores(), len(jobs)), **_SETTINGS) as pool:
        running = {pool.submit(_train, target, game, job, progress) for job in jobs}
        while running:
            done, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
            while heard.poll():
                advance(heard.recv())
            for error in filter(None, (each.exception() for each in done)):
                cause = str(error).partition("\n")[0] or repr(error)
                raise PlylakeError(
                    f"Training stopped: {cause} Run the command again to resume."
                ) from error
