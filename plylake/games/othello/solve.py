"""A line is a board and the side to move, as in an .obf file, or a game's moves so far."""

import logging
import re

import numpy as np

from plylake.games.othello.rules import OTHELLO
from plylake.games.othello.solver.batch import empty_squares, solutions
from plylake.ingest.files import DataFile
from plylake.ingest.positions import after_moves, contents, refusal
from plylake.judges.finding import shipped_judge
from plylake.judges.patterns import PatternJudge
from plylake.rules.interface import NO_ACTION, OVER
from plylake.search.solved import Solved, Solver, outcome_of
from plylake.support import progress
from plylake.support.errors import PlylakeError

log = logging.getLogger(__name__)

MOST_EMPTY_FOR_MINUTES = 28

_BOARD = re.compile(r"[-.*XxOo]{8}")  # how one begins, and no list of moves does
# What --csv prints after a position.
_ANSWER = re.compile(r",(?:[-+]?[0-9]+|win|draw|loss|unknown),(?:[a-h][1-8]|pass)?$")


def _position(file: DataFile, line: int, content: str) -> tuple[str, np.ndarray]:
    content = _ANSWER.sub("", content)
    try:
        if _BOARD.match(content):
            board = content.partition(";")[0].strip()  # the rest is an .obf file's own answers
            return board, OTHELLO.position(board)
        if not (moves := OTHELLO.parse(content)):
            raise ValueError("expected a board, or moves such as f5d6")
    except ValueError as error:
        raise refusal(file, line, error) from None
    return "".join(map(OTHELLO.notation, moves)), after_moves(OTHELLO, file, [line], [moves])


def solve(file: DataFile, outcome_only: bool, seconds: float | None) -> list[Solved]:
    # In an .obf file % starts a comment.
    kept = [each for each in contents(file) if not each[1].startswith("%")]
    if not (read := [(line, *_position(file, line, content)) for line, content in kept]):
        raise PlylakeError(f"{file.name} has no positions. Write a board or a game on each line.")
    lines, names, states = zip(*read, strict=True)
    positions, judge = np.concatenate(states, dtype=OTHELLO.state), shipped_judge(OTHELLO)
    assert isinstance(judge, PatternJudge)
    empties = np.where(positions["actor"] == OVER, 0, empty_squares(positions))
    if not seconds and empties.max() > MOST_EMPTY_FOR_MINUTES:
        log.warning(
            "Line %d has %d empty squares, which may take hours or far longer. --seconds sets a "
            "limit.",
            lines[empties.argmax()],
            empties.max(),
        )
    with progress.task(f"Solving {file.name}", len(lines)) as advance:
        found = solutions(
            positions, judge.weights, outcome_only=outcome_only, seconds=seconds, advance=advance
        )
    return [
        Solved(
            line,
            name,
            None if outcome_only else score,
            outcome_of(score),
            None if action == NO_ACTION else OTHELLO.notation(action),
        )
        for line, name, (score, action) in zip(lines, names, found, strict=True)
    ]


def _row(solved: Solved) -> dict[str, object]:
    score = solved.outcome if solved.score is None else solved.score
    return {"position": solved.position, "score": score, "move": solved.move or ""}


SOLVER = Solver(solve, ("outcome_only", "seconds"), _row)
