"""The exact score of each position in a file."""

import os
from pathlib import Path

from plylake.ingest.positions import one_file
from plylake.rules.registry import games_with, spec_of
from plylake.search.solved import Solved, Solver
from plylake.support.errors import PlylakeError

LONGEST = 10**6  # seconds


def solver_of(game: str) -> Solver:
    if (solver := spec_of(game).solver) is None:
        names = ", ".join(sorted(games_with(lambda spec: spec.solver)))
        raise PlylakeError(f"There is no solver for {game!r}. Choose from: {names}.")
    return solver()


def solve(
    game: str,
    file: str | os.PathLike[str],
    *,
    outcome_only: bool = False,
    seconds: float | None = None,
    every_trump: bool = False,
) -> list[Solved]:
    """Solve each position in `file`, in its order. Every line is checked before any is solved.

    In Othello, `outcome_only` is faster and gives no score, and a position that takes longer than
    `seconds` has the outcome "unknown". In Belote, `every_trump` solves all four suits.
    """
    if seconds is not None and not 0 < seconds <= LONGEST:
        raise PlylakeError(f"The time limit must be above 0 seconds, and at most {LONGEST:,}.")
    solver = solver_of(game)
    options = {"outcome_only": outcome_only, "seconds": seconds, "every_trump": every_trump}
    for name, value in options.items():
        if value and name not in solver.options:
            raise PlylakeError(f"The solver of {game} does not take --{name.replace('_', '-')}.")
    return solver.solve(one_file(Path(file)), **{name: options[name] for name in solver.options})
