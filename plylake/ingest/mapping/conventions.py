"""How one file writes its values. What a column has shown once holds for the rest of the file."""

import logging
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, Literal, Self

import polars as pl

from plylake.ingest.mapping import cells, numbers, times
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.readers.base import Chunk, column_key
from plylake.ingest.spellings import ratings

log = logging.getLogger(__name__)

Kind = Literal["text", "number", "time", "flag"]
Content = Kind | Literal["id"]  # digits that are text, unless SQL needs a number
Learnt = dict[str, dict[str, Any]]  # plain enough for JSON

SAMPLE_ROWS = 2000
# What a spreadsheet leaves of a long number: 1.50421E+12.
ROUNDED = r"^[0-9]([.,][0-9]{1,9})?E\+[0-9]{2}$"


class Conventions:
    def __init__(self, mapping: Mapping, name: str, first: Chunk) -> None:
        self.mapping, self.name = mapping, name
        self._separator = first.separator
        self._sample = first.rows.head(SAMPLE_ROWS) if first.separator else pl.DataFrame()
        self._marks: dict[str, str | None] = {}
        self._day_first: dict[str, bool | None] = {}
        self._kinds: dict[str, Content] = {column_key(k): v for k, v in mapping.types.items()}
        self._placeholders: dict[str, bool | None] = {}
        self._warned = False

    @property
    def learnt(self) -> Learnt:
        return {
            "marks": self._marks,
            "day_first": self._day_first,
            "kinds": self._kinds,
            "placeholders": self._placeholders,
        }

    def recall(self, learnt: Learnt) -> None:
        for name, own in self.learnt.items():
            own.update(learnt.get(name, {}))

    def copy(self) -> Self:
        """What a copy learns stays with it, so the order in which workers finish cannot matter."""
        twin = copy(self)
        twin._marks, twin._day_first, twin._kinds, twin._placeholders = map(
            dict, self.learnt.values()
        )
        return twin

    def look_at(self, rows: pl.DataFrame) -> None:
        """Learn what these rows show of the columns that have left a question open."""
        for column in rows.select(pl.selectors.string()):
            with suppress(cells.Ambiguous):  # whoever maps the rows will say so
                if self._marks.get(column.name, "") is None:
                    self._mark(cells.present(column, self.mapping.missing), column.name)
                if self._day_first.get(column.name, "") is None:
                    text = cells.present(column, self.mapping.missing)
                    self._day_first[column.name] = times.day_comes_first(text)

    @cached_property
    def _mark_of_file(self) -> str | None:
        texts = (column for column in self._sample if column.dtype == pl.String)
        marks = {numbers.shown_mark(cells.present(column)) for column in texts} - {None}
        return marks.pop() if len(marks) == 1 else None

    def _mark(self, text: pl.Series, column: str | None) -> str:
        if column is None:
            return "."
        if self.mapping.decimal or not self._separator:
            return self.mapping.decimal or "."
        if not self._marks.get(column):
            self._marks[column] = numbers.decimal_mark(
                text, self._separator, lambda: self._mark_of_file
            )
        return self._marks[column] or "."

    def _times(self, text: pl.Series, column: str | None) -> pl.Series:
        pattern, column = self.mapping.date_format, column or ""
        if not pattern and self._day_first.get(column) is None:
            self._day_first[column] = times.day_comes_first(text)
        rounded = text.filter(text.str.contains(ROUNDED))
        if len(rounded) and not self._warned:
            self._warned = True
            log.warning(
                "%s: a spreadsheet has rounded times such as %s, so they may be hours out.",
                self.name,
                rounded[0],
            )
        return times.parse_times(text, self._day_first.get(column), pattern)

    def convert(
        self, raw: pl.Series, kind: Kind, column: str | None
    ) -> tuple[pl.Series, pl.Series]:
        """The values, and where a cell could not be read. `column` is None for our own text."""
        sound = pl.repeat(False, len(raw), eager=True)
        if kind == "text":
            return cells.as_text(raw, self.mapping.missing), sound
        if kind == "number" and (raw.dtype.is_numeric() or raw.dtype in (pl.Boolean, pl.Null)):
            values = raw.cast(pl.Float64)
            return values.set(~values.is_finite().fill_null(True), None), sound
        if kind == "time" and isinstance(raw.dtype, pl.Datetime | pl.Date):
            return raw.cast(times.TIME), sound
        text = cells.present(raw, self.mapping.missing)
        if kind == "number":
            values = numbers.parse_numbers(text, self._mark(text, column))
            values = values.set(~values.is_finite().fill_null(True), None)
            if values.null_count() > text.null_count() and values.is_in([0.0, 1.0]).all():
                # Only among other flags: among ratings, F is no 0.
                values = values.fill_null(cells.flags(text).cast(pl.Float64))
        else:
            values = cells.flags(text) if kind == "flag" else self._times(text, column)
        return values, values.is_null() & text.is_not_null()

    def has_placeholders(self, stated: pl.Series) -> bool | None:
        if self._placeholders.get("rating") is None:
            self._placeholders["rating"] = ratings.has_placeholders(stated)
        return self._placeholders["rating"]

    def is_declared(self, column: str) -> bool:
        return column_key(column) in map(column_key, self.mapping.types)

    def kind_of(self, raw: pl.Series, column: str) -> Content | None:
        """What a column of text mostly holds, or None while it has been empty."""
        if (key := column_key(column)) not in self._kinds:
            text = cells.present(raw, self.mapping.missing).drop_nulls().head(SAMPLE_ROWS)
            if text.is_empty():
                return "text" if cells.as_text(raw).count() else None
            self._kinds[key] = content_of(text)
        return self._kinds[key]


def content_of(text: pl.Series) -> Content:
    def mostly(found: pl.Series) -> bool:
        return 2 * found.sum() >= len(text)

    if mostly(numbers.is_number(text, ".") | numbers.is_number(text, ",")):
        return "id" if text.str.contains(cells.ID).any() else "number"
    if mostly(text.str.to_lowercase().is_in(["true", "false", "yes", "no"])):
        return "flag"
    return "time" if mostly(text.str.contains(times.LOOKS_LIKE_A_DATE)) else "text"
