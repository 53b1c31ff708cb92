"""What a mapping, or the league, hands over to be checked and stored, and why some of it fails."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from plylake.rules.replay import Steps
from plylake.support.jit import kernel
from plylake.support.texts import FEW

# Prefixes of the columns that hold a source's own tags and numbers.
TAG, TELEMETRY = "tags.", "telemetry."
# In the lake, a game's mode is the tag of this name, and a seat that quit has this telemetry.
MODE, QUIT = "mode", "quit"


@dataclass(frozen=True)
class Reject:
    position: int  # the record's or line's number in its file, from 1
    reason: str


@dataclass(frozen=True)
class GameRecords:
    """Games as their source tells them, not yet checked. What it does not tell has no column.

    `games` has `source_game_id`, and may have `match_id`, `played_at`, `setup`, `given_plies`,
    `winner`, `winning_seat`, tags, and its `game_id` if that is known already.

    `seats` and `moves` are in order, and `row` is their game's row in `games`. Both may have
    `name`, `label` (the source's word for a seat) and `is_agent`. A move may have `move` (its
    text), `think_ms` and `clock_ms`. A seat may have `team`, `family`, `rating`, `score`, `payoff`,
    `place` and `quit`; with no `seats`, those come with the moves. All three may have telemetry.
    """

    games: pl.DataFrame
    seats: pl.DataFrame | None = None
    moves: pl.DataFrame | None = None
    steps: Steps | None = None  # from agents, in place of `moves`

    def __len__(self) -> int:
        return len(self.games)

    def keep(self, wanted: pl.Series) -> Self:
        if wanted.all():
            return self
        assert self.steps is None
        renumbered = np.cumsum(wanted.to_numpy()) - 1

        def kept(rows: pl.DataFrame | None) -> pl.DataFrame | None:
            if rows is None:
                return None
            rows = rows.filter(wanted.gather(rows["row"]))
            return rows.with_columns(row=renumbered[rows["row"].to_numpy()])

        return type(self)(self.games.filter(wanted), kept(self.seats), kept(self.moves))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Parts that one mapping made, end to end."""
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *map(len, parts[:-1])])

        def stacked(frames: list[pl.DataFrame | None]) -> pl.DataFrame | None:
            moved = [
                rows.with_columns(pl.col("row") + int(start)).cast({pl.Enum: pl.String})
                for rows, start in zip(frames, starts, strict=True)
                if rows is not None
            ]
            return pl.concat(moved) if moved else None

        return cls(
            pl.concat(part.games for part in parts),
            stacked([part.seats for part in parts]),
            stacked([part.moves for part in parts]),
        )


@kernel
def _find_firsts(rows: np.ndarray, offsets: np.ndarray) -> None:
    at = 0
    for game in range(len(offsets)):
        while at < len(rows) and rows[np.uint64(at)] < game:
            at += 1
        offsets[game] = at


def offsets_of(rows: pl.DataFrame, games: int) -> np.ndarray:
    """[game + 1] Where its seats, or its moves, begin."""
    offsets = np.arange(games + 1)
    if games < FEW:
        return np.asarray(rows["row"].to_numpy().searchsorted(offsets))
    _find_firsts(rows["row"].to_numpy(), offsets)
    return offsets


class Faults(dict[int, str]):
    """Why games cannot be stored, by row. A game keeps the first reason that it is given."""

    def note(self, rows: pl.DataFrame, bad: pl.Expr, reason: str | pl.Expr) -> None:
        """`rows` have `row`, and the columns that the expressions name."""
        if not rows.select(bad.any()).item():  # filtering would touch every column
            return
        text = pl.lit(reason) if isinstance(reason, str) else reason
        found = rows.filter(bad).unique("row", keep="first").select("row", reason=text)
        for row, why in found.iter_rows() if len(found) else ():
            self.setdefault(row, why)


def shown(column: str) -> pl.Expr:
    """A little of a cell, for a reason."""
    return '"' + pl.col(column).str.head(30).fill_null("") + '"'
