"""What a solver says of a position."""

from dataclasses import dataclass, field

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
