"""A line is the columns played. A score is 0 for a draw, else ±(22 - the winner's last stone)."""

import re

import numpy as np

from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.connect_four.solver.batch import scores
from plylake.ingest import text
from plylake.ingest.files import DataFile
from plylake.ingest.positions import after_moves, contents, refusal
from plylake.rules.interface import OVER
from plylake.search.solved import Solved, Solver, outcome_of
from plylake.support import progress
from plylake.support.errors import PlylakeError

# Columns may not be spaced out here, since a last one could not be told from a score.
_LINE = re.compile(r"(?P<position>[^\s,;]+)(?:[\s,;]+[-+]?[0-9]+)?")


def _written(file: DataFile, line: int, content: str) -> tuple[int, str, list[int]]:
    if not (found := _LINE.fullmatch(content)):
        expected = "columns run together, such as 4453, and at most a score after them"
        raise refusal(file, line, f"expected {expected}, found {text.excerpt(content)}")
    try:
        return line, found["position"], CONNECT_FOUR.parse(found["position"])
    except ValueError as error:
        raise refusal(file, line, error) from None


def solve(file: DataFile) -> list[Solved]:
    if not (written := [_written(file, *each) for each in contents(file)]):
        raise PlylakeError(f"{file.name} has no positions. Write one a line, such as 4453.")
    lines, names, games = zip(*written, strict=True)
    positions = after_moves(CONNECT_FOUR, file, lines, games)
    for index in np.flatnonzero(positions["actor"] == OVER).tolist():
        raise refusal(file, lines[index], "the game is already over")
    with progress.task(f"Solving {file.name}", len(lines)) as advance:
        exact = scores(positions, advance).tolist()
    return [Solved(*each, outcome_of(each[-1])) for each in zip(lines, names, exact, strict=True)]


SOLVER = Solver(solve)
