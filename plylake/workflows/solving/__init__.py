"""The exact score of each position in a file."""

import os
from pathlib import Path

from plylake.support.errors import PlylakeError
from plylake.workflows.solving import connect_four, othello
from plylake.workflows.solving.lines import one_file
from plylake.workflows.solving.solved import Solved

LONGEST = 10**6  # seconds


def solve(
    game: str,
    file: str | os.PathLike[str],
    *,
    outcome_only: bool = False,
    seconds: float | None = None,
) -> list[Solved]:
    """Solve each position in `file`, in its order. Every line is checked before any is solved.

    In Othello, `outcome_only` is faster and gives no score, and a position that takes longer than
    `seconds` has the outcome "unknown".
    """
    if seconds is not None and not 0 < seconds <= LONGEST:
        raise PlylakeError(f"The time limit must be above 0 seconds, and at most {LONGEST:,}.")
    if game == "othello":
        return othello.solve(one_file(Path(file)), outcome_only, seconds)
    if game != "connect_four":
        raise PlylakeError(f"There is no solver for {game!r}. Choose from: connect_four, othello.")
    if outcome_only or seconds:
        raise PlylakeError("Only Othello's solver takes --outcome-only and --seconds.")
    return connect_four.solve(one_file(Path(file)))


__all__ = ["Solved", "solve"]
