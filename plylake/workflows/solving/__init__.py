"""The exact score of each position in a file."""

import os
from pathlib import Path

from plylake.support.errors import PlylakeError
from plylake.workflows.solving import belote, connect_four, othello
from plylake.workflows.solving.lines import one_file
from plylake.workflows.solving.solved import Solved

GAMES = ("belote", "connect_four", "othello")
LONGEST = 10**6  # seconds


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
    if game not in GAMES:
        raise PlylakeError(f"There is no solver for {game!r}. Choose from: {', '.join(GAMES)}.")
    if (outcome_only or seconds) and game != "othello":
        raise PlylakeError("Only Othello's solver takes --outcome-only and --seconds.")
    if every_trump and game != "belote":
        raise PlylakeError("Only Belote's solver takes --every-trump.")
    found = one_file(Path(file))
    if game == "othello":
        return othello.solve(found, outcome_only, seconds)
    return belote.solve(found, every_trump) if game == "belote" else connect_four.solve(found)


__all__ = ["Solved", "solve"]
