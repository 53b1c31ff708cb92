"""How one file writes its values. What a column has shown once holds for the rest of the file."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, Self, TypeVar

import polars as pl

from plylake.ingest.mapping import cells, times
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.readers.base import Chunk, column_key
from plylake.ingest.spellings import ratings
from plylake.support.runs import nulls, per_run
from plylake.support.texts import bytes_in

log = logging.getLogger(__name__)

Kind = Literal["text", "number", "time", "flag"]
Content = Kind | Literal["id"]  # digits that are text, unless SQL needs a number
Learnt = dict[str, dict[str, Any]]  # plain enough for JSON
Answer = TypeVar("Answer")

SAMPLE_ROWS = 2000
# What a spreadsheet leaves of a long number: 1.50421E+12.
ROUNDED = r"^[0-9]([.,][0-9]{1,9})?E\+[0-9]{2}$"


@lru_cache(maxsize=8)
def _nowhere(rows: int) -> pl.Series:
    return pl.Series([False]).new_from_index(0, rows)


class Conventions:
    def __init__(self, mapping: Mapping, name: str, first: Chunk, earlier: Learnt) -> None:
        """`earlier` is what another run has learnt of the file."""
        self.mapping, self.name = mapping, name
        self._separator = first.separator
        self._sample = first.rows.head(SAMPLE_ROWS) if first.separator else pl.DataFrame()
        kinds = {column_key(name): kind for name, kind in mapping.types.items()}
        # Each answer is by column, and None while the question is open.
        self.learnt: Learnt = {"marks": {}, "day_first": {}, "kinds": kinds, "placeholders": {}}
        for question, answers in self.learnt.items():
            answers.update(earlier.get(question, {}))
        self._warned = False

    def copy(self) -> Self:
        """What a copy learns stays with it, so the order in which workers finish cannot matter."""
        twin = copy(self)
        twin.learnt = {name: dict(answers) for name, answers in self.learnt.items()}
        return twin

    def _answer(self, question: str, column: str, find: Callable[[], Answer]) -> Answer:
        answers: dict[str, Answer] = self.learnt[question]
        if answers.get(column) is None:
            answers[column] = find()
        return answers[column]

    def look_at(self, rows: pl.DataFrame) -> None:
        """Learn what these rows show of the columns that have left a question open."""
        for column in rows.select(pl.selectors.string()):
            with suppress(cells.Ambiguous):  # whoever maps the rows will say so
                for question, ask in ("marks", self._mark), ("day_first", self._day_first):
                    if self.learnt[question].get(column.name, "") is None:
                        ask(cells.as_text(column, self.mapping.missing), column.name)

    @cached_property
    def _mark_of_file(self) -> str | None:
        texts = (column for column in self._sample if column.dtype == pl.String)
        marks = {cells.shown_mark(cells.present(column)) for column in texts} - {None}
        return marks.pop() if len(marks) == 1 else None

    def _mark(self, text: pl.Series, column: str | None) -> str:
        if column is None:
            return "."
        if self.mapping.decimal or not self._separator:
            return self.mapping.decimal or "."
        find = partial(cells.decimal_mark, text, self._separator, lambda: self._mark_of_file)
        return self._answer("marks", column, find) or "."

    def _day_first(self, text: pl.Series, column: str) -> bool | None:
        return self._answer("day_first", column, lambda: times.day_comes_first(text))

    def _times(self, text: pl.Series, column: str | None) -> pl.Series:
        pattern = self.mapping.date_format
        day_first = None if pattern else self._day_first(text, column or "")
        rounded = text.filter(text.str.contains(ROUNDED))
        if len(rounded) and not self._warned:
            self._warned = True
            message = "%s: a spreadsheet has rounded times such as %s, so they may be hours out."
            log.warning(message, self.name, rounded[0])
        return times.parse_times(text, day_first, pattern)

    def _plain_numbers(self, raw: pl.Series, column: str | None) -> pl.Series | None:
        if (
            raw.dtype != pl.String
            or (found := cells.plain_numbers(raw, self.mapping.missing)) is None
        ):
            return None
        if (mark := self.learnt["marks"].get(column or "")) == ".":
            return found
        if ord(".") in bytes_in(raw):
            return found if self._mark(raw, column) == "." else None
        if mark is None and column and self._separator and not self.mapping.decimal:
            self.learnt["marks"][column] = None  # the question is open
        return found

    def _plain_times(self, raw: pl.Series) -> pl.Series | None:
        is_usual = raw.dtype == pl.String and not (self.mapping.date_format or raw.has_nulls())
        if not is_usual or (self.mapping.missing and raw.is_in(self.mapping.missing).any()):
            return None
        found = per_run(times.usual_times, raw)  # since each of a game's rows repeats its time
        return None if found is None or found.has_nulls() else found

    def convert(
        self, raw: pl.Series, kind: Kind, column: str | None
    ) -> tuple[pl.Series, pl.Series]:
        """The values, and where a cell could not be read. `column` is None for our own text."""
        sound = _nowhere(len(raw)).clone()
        if kind == "text":
            return cells.as_text(raw, self.mapping.missing), sound
        if kind == "number" and (raw.dtype.is_numeric() or raw.dtype in (pl.Boolean, pl.Null)):
            if not raw.count():
                return nulls(len(raw), pl.Float64), sound
            values = raw.cast(pl.Float64)
            if not raw.dtype.is_float() or math.isfinite(values.sum()):  # then so is each
                return values, sound
            return values.set(~values.is_finite().fill_null(True), None), sound
        if kind == "number" and (plain := self._plain_numbers(raw, column)) is not None:
            return plain, sound
        if (
            kind == "flag"
            and raw.dtype == pl.Boolean
            and not {"true", "false"} & {*self.mapping.missing}
        ):
            return raw, sound
        if kind == "time" and (plain := self._plain_times(raw)) is not None:
            self.learnt["day_first"].setdefault(column or "", None)
            return plain, sound
        if kind == "time" and isinstance(raw.dtype, pl.Datetime | pl.Date):
            return raw.cast(times.TIME), sound
        text = cells.present(raw, self.mapping.missing)
        if kind == "number":
            values = cells.parse_numbers(text, self._mark(text, column))
            values = values.set(~values.is_finite().fill_null(True), None)
            if values.null_count() > text.null_count() and values.is_in([0.0, 1.0]).all():
                # Only among other flags: among ratings, F is no 0.
                values = values.fill_null(cells.flags(text).cast(pl.Float64))
        else:
            values = cells.flags(text) if kind == "flag" else self._times(text, column)
        return values, values.is_null() & text.is_not_null()

    def has_placeholders(self, stated: pl.Series) -> bool | None:
        return self._answer("placeholders", "rating", lambda: ratings.has_placeholders(stated))

    def is_declared(self, column: str) -> bool:
        return column_key(column) in map(column_key, self.mapping.types)

    def kind_of(self, raw: pl.Series, column: str) -> Content | None:
        """What a column of text mostly holds, or None while it has been empty."""
        kinds: dict[str, Content] = self.learnt["kinds"]
        if (key := column_key(column)) not in kinds:
            text = cells.present(raw, self.mapping.missing).drop_nulls().head(SAMPLE_ROWS)
            if text.is_empty():
                return "text" if cells.as_text(raw).count() else None
            kinds[key] = content_of(text)
        return kinds[key]


def content_of(text: pl.Series) -> Content:
    def mostly(found: pl.Series) -> bool:
        return 2 * found.sum() >= len(text)

    if mostly(cells.is_number(text, ".") | cells.is_number(text, ",")):
        return "id" if text.str.contains(cells.ID).any() else "number"
    if mostly(text.str.to_lowercase().is_in(["true", "false", "yes", "no"])):
        return "flag"
    return "time" if mostly(text.str.contains(times.LOOKS_LIKE_A_DATE)) else "text"
