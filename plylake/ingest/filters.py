"""Choosing records by date, rating, time control and count."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import polars as pl
import polars.selectors as cs

from plylake.ingest.mapping.spec import Mapping
from plylake.rules.records import TAG, GameRecords
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates

TIME_CONTROL_TAGS = ("time_control", "speed")


@dataclass
class Filters:
    """A record that lacks what a filter looks at does not pass it."""

    since: date | None = None
    until: date | None = None
    min_rating: float | None = None
    max_rating: float | None = None
    time_controls: tuple[str, ...] = ()
    limit: int | None = None
    skip: int = 0  # of the records that pass, before `limit` begins to count
    # So far. `replace` gives a copy that counts from 0.
    skipped: int = field(default=0, init=False)
    taken: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        check_dates(self.since, self.until)
        lowest, highest = self.min_rating, self.max_rating
        if lowest is not None and highest is not None and lowest > highest:
            raise PlylakeError("The lowest rating is above the highest.")
        if self.limit is not None and self.limit < 1:
            raise PlylakeError("The limit must be at least 1.")
        if self.skip < 0:
            raise PlylakeError("The number to skip cannot be negative.")

    @property
    def by_date(self) -> bool:
        return bool(self.since or self.until)

    @property
    def by_rating(self) -> bool:
        return self.min_rating is not None or self.max_rating is not None

    @property
    def tags(self) -> tuple[str, ...]:
        """Those that it looks at."""
        return TIME_CONTROL_TAGS if self.time_controls else ()

    @property
    def look_at_records(self) -> bool:
        return self.by_date or self.by_rating or bool(self.time_controls)

    @property
    def is_counting(self) -> bool:
        return bool(self.limit or self.skip)

    @property
    def is_full(self) -> bool:
        return self.taken == self.limit

    def take(self, passes: pl.Series) -> pl.Series:
        """Of the next records that pass, those that come after `skip` and within `limit`."""
        kept = passes & (passes.cum_sum() > min(self.skip - self.skipped, len(passes)))
        self.skipped += int((passes & ~kept).sum())
        if self.limit:
            kept &= kept.cum_sum() <= min(self.limit - self.taken, len(passes))
        self.taken += int(kept.sum())
        return kept

    def check(self, mapping: Mapping) -> None:
        if self.by_date and not (mapping.played_at or mapping.as_of):
            lacking = "date"
        elif self.by_rating and not any(each.rating for each in mapping.seat_specs):
            lacking = "rating"
        elif self.time_controls and not mapping.tags.keys() & TIME_CONTROL_TAGS:
            lacking = "tag called time_control or speed"
        else:
            return
        raise PlylakeError(f"The mapping of {mapping.source} gives no {lacking} to filter on.")

    def _dated(self, column: str) -> pl.Expr:
        days = pl.col(column).dt.date()
        is_within = days.is_between(self.since or date.min, self.until or date.max)
        return is_within.fill_null(False) if self.by_date else pl.lit(True)

    def _rated(self) -> pl.Expr:
        lowest = -np.inf if self.min_rating is None else self.min_rating
        highest = np.inf if self.max_rating is None else self.max_rating
        is_within = pl.col("rating").is_between(lowest, highest)
        return is_within.fill_null(False) if self.by_rating else pl.lit(True)

    def passing(self, records: GameRecords | pl.DataFrame) -> pl.Series:
        """Which games pass, or which players."""
        if isinstance(records, pl.DataFrame):
            return records.with_columns(passes=self._dated("as_of") & self._rated())["passes"]
        passes = self._dated("played_at")
        if self.time_controls:
            tags = cs.by_name([TAG + each for each in TIME_CONTROL_TAGS], require_all=False)
            asked = [each.strip().lower() for each in self.time_controls]
            passes &= pl.any_horizontal(tags.str.to_lowercase().is_in(asked).fill_null(False))
        if self.by_rating:
            seats = records.moves if records.seats is None else records.seats
            assert seats is not None
            outside = seats.filter(~self._rated())["row"]
            passes &= ~pl.int_range(pl.len()).is_in(outside.implode())
        return records.games.with_columns(passes=passes)["passes"]
