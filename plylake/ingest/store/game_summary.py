"""Enough of a game to tell what two records under one id are to each other."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations
from typing import Any, Self

import polars as pl

from plylake.warehouse import ids
from plylake.warehouse.batches import among
from plylake.warehouse.keys import keyed_games
from plylake.warehouse.schema import TableName, Tables

ROUNDING = timedelta(hours=3)  # of a time in milliseconds that a spreadsheet has cut to six digits

_COLUMNS: dict[TableName, tuple[str, ...]] = {
    "games": ("played_at",),
    "seats": ("seat", "player_id", "score", "rating", "payoff"),
    "moves": ("ply", "player_id", "notation"),
    "telemetry": ("seat", "ply", "name", "value"),
}


def _within(part: tuple[Any, ...], whole: tuple[Any, ...]) -> bool:
    return any(whole[at : at + len(part)] == part for at in range(len(whole) - len(part) + 1))


@dataclass(frozen=True)
class GameSummary:
    figure: int
    played_at: datetime | None
    players: tuple[int | None, ...]
    scores: tuple[float | None, ...]
    moves: tuple[tuple[int | None, str | None], ...]  # the mover and the notation
    numbers: dict[tuple[Any, ...], float | None]

    @property
    def _notation(self) -> tuple[str | None, ...]:
        return tuple(text for _, text in self.moves)

    @property
    def meeting(self) -> int:
        """A digest of who played and when, which neither growth nor most corrections change."""
        return ids.digest(self.players, self.played_at)

    @property
    def version(self) -> int:
        return ids.digest(self.players, self.played_at, self.scores, self._notation)

    def _is_at_another_time(self, other: Self) -> bool:
        return bool(self.played_at and other.played_at and self.played_at != other.played_at)

    def is_rounded(self, other: Self) -> bool:
        """Whether two exports of one game differ only in how exactly they give its time."""
        own, theirs = ((x.players, x.scores, x.moves, x.numbers) for x in (self, other))
        if not (self.played_at and other.played_at and any(self._notation) and own == theirs):
            return False
        return abs(self.played_at - other.played_at) <= ROUNDING

    def begins(self, other: Self) -> bool:
        """Whether this is `other` as it stood during play."""
        if self.players != other.players or set(self.scores) != {None}:
            return False
        if not self.moves and self._is_at_another_time(other):
            return False
        has_more = len(other.moves) > len(self.moves) or other.scores != self.scores
        return has_more and other.moves[: len(self.moves)] == self.moves

    def is_part_of(self, other: Self) -> bool:
        """The same where a game has several rows, and this was made of only some."""
        scores = dict(zip(other.players, other.scores, strict=True))
        own = [(x, scores.get(who)) for who, x in zip(self.players, self.scores, strict=True)]
        known = [(x, y) for x, y in own if x is not None and y is not None]
        has_turned = any((a - c) * (b - d) < 0 for (a, b), (c, d) in combinations(known, 2))
        has_more = len(other.moves) > len(self.moves) or len(other.players) > len(self.players)
        is_in = set(self.players) - {None} <= set(other.players) and _within(
            self.moves, other.moves
        )
        return has_more and is_in and (bool(self.moves) or not has_turned)

    def is_cut_from(self, other: Self) -> bool:
        """Whether this is `other` but for the end of its last figure."""
        if (self.players, self.scores, self.moves) != (other.players, other.scores, other.moves):
            return False
        pairs = [
            (self.numbers.get(x), y) for x, y in other.numbers.items() if self.numbers.get(x) != y
        ]
        return len(pairs) == 1 and all(
            own is None or str(whole).startswith(str(own).removesuffix(".0"))
            for own, whole in pairs
        )

    def is_unlike(self, other: Self) -> bool:
        """In anything that makes a game what it is."""
        own, theirs = ((x.players, x.scores, x._notation) for x in (self, other))
        return own != theirs or self._is_at_another_time(other)

    def is_another_game(self, other: Self) -> bool:
        """A correction seldom changes more than one of who, when and how."""
        own, theirs = (set(each.players) - {None} for each in (self, other))
        pairs = list(zip(self._notation, other._notation, strict=False))
        has_other_moves = 2 * sum(x != y for x, y in pairs) > len(pairs)
        if own and theirs and own.isdisjoint(theirs):
            has_figures = self.played_at is not None and any(self.numbers.values())
            is_renamed = any(self._notation) or (has_figures and self.numbers == other.numbers)
            return has_other_moves or self._is_at_another_time(other) or not is_renamed
        return (own != theirs) + self._is_at_another_time(other) + has_other_moves > 1


def summaries(tables: Tables, games: Collection[int]) -> dict[int, GameSummary]:
    own = {
        name: tables[name].filter(among(pl.col("game_id"), games))
        for name in _COLUMNS
        if "game_id" in tables.get(name, ())
    }
    rows: dict[tuple[str, int], list[Any]] = defaultdict(list)
    for name, table in own.items():
        columns = (pl.col(x) if x in table else pl.lit(None).alias(x) for x in _COLUMNS[name])
        for game, *fields in table.select("game_id", *columns).iter_rows():
            rows[name, game].append(tuple(fields))
    found = {}
    for game, figure in keyed_games(own).iter_rows():
        seats, moves = (sorted(rows[x, game], key=lambda row: row[0]) for x in ("seats", "moves"))
        numbers = {each[:3]: each[3] for each in rows["telemetry", game]}
        numbers |= {(each[0], at): each[at] for each in seats for at in (3, 4)}
        players, scores = (tuple(each[at] for each in seats) for at in (1, 2))
        moved = tuple(each[1:] for each in moves)
        found[game] = GameSummary(
            figure, rows["games", game][0][0], players, scores, moved, numbers
        )
    return found
