"""What a solver says of a position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Solved:
    line: int  # in the file, from 1
    position: str  # in the usual notation
    score: int | None  # for the side to move, or for North-South
    outcome: str  # win, draw, loss or unknown
    move: str | None = None  # one that gets the score, or else the outcome
    by_move: dict[str, int] = field(default_factory=dict)
    by_trump: dict[str, int] = field(default_factory=dict)


def outcome_of(score: int | None) -> str:
    return UNKNOWN if score is None else "win" if score > 0 else "loss" if score else "draw"


def _score_alone(solved: Solved) -> dict[str, object]:
    return {"position": solved.position, "score": solved.score}


class Solver(NamedTuple):
    solve: Callable[..., list[Solved]]  # from a file, and `options` by name
    options: Sequence[str] = ()  # those of `api.solve` that it takes
    cells: Callable[[Solved], dict[str, object]] = _score_alone  # a row for the command to print
