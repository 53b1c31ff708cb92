"""What a file's first records hold: each column and nested field, with its kind of values."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.formats import format_of
from plylake.ingest.mapping import cells, nested
from plylake.ingest.mapping.conventions import content_of
from plylake.ingest.readers.base import POSITION, Options
from plylake.ingest.spellings import ratings, results
from plylake.support.errors import PlylakeError

RECORDS = 2000
DEEPEST = 4
MOST_FIELDS = 200  # in one object; more than that are ids, not names


@dataclass(frozen=True, eq=False)
class Field:
    path: tuple[str, ...]
    values: pl.Series  # as text; of a list, its items
    within: tuple[str, ...] | None = None  # the path of the list whose items have it

    @property
    def reference(self) -> str:
        """As a mapping names it."""
        if len(self.path) == 1:
            return self.path[0]
        return ".".join(
            step if re.fullmatch(r"[A-Za-z_]\w*", step) else '"' + step.replace('"', '""') + '"'
            for step in self.path
        )

    @property
    def words(self) -> list[str]:
        """`whiteElo` and `white.elo` are both white, elo."""
        own = self.path[len(self.within) :] or self.path[-1:] if self.within else self.path
        apart = unicodedata.normalize("NFKD", " ".join(own).replace("ß", "ss"))
        plain = "".join(each for each in apart if not unicodedata.combining(each))
        found = re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", plain)
        return [each.lower() for each in found]

    @property
    def content(self) -> str | None:
        text = cells.present(self.values).drop_nulls()
        return content_of(text) if len(text) else None

    @property
    def numbers(self) -> pl.Series:
        """Also those with a rating's marks."""
        bare = pl.select(ratings.figure(pl.lit(cells.present(self.values)))).to_series()
        return cells.parse_numbers(bare, cells.shown_mark(bare) or ".")

    @property
    def scores(self) -> pl.Series:
        """The cells that are one side's result, from 0 to 1."""
        text, figure = cells.present(self.values), pl.lit(self.numbers)
        share = pl.when(figure.is_in([0.0, 0.5, 1.0])).then(figure)
        return pl.select(
            pl.coalesce(share, results.own_score(pl.lit(text)), pl.lit(cells.flags(text)))
        ).to_series()

    @property
    def example(self) -> str:
        return self.values.drop_nulls().first() or ""  # type: ignore[return-value]


@dataclass(frozen=True)
class Sample:
    fields: list[Field]
    records: str | None  # where a JSON document keeps them
    columns: tuple[str, ...] | None  # made-up names, for a table that has none

    def __getitem__(self, reference: str) -> Field:
        return next(each for each in self.fields if each.reference == reference)


def _fields(
    path: tuple[str, ...], values: list[Any], within: tuple[str, ...] | None
) -> Iterator[Field]:
    objects = [each for each in values if isinstance(each, dict)]
    lists = [each for each in values if isinstance(each, list)]
    names = list(dict.fromkeys(name for each in objects for name in each))
    if objects and len(path) < DEEPEST and len(names) <= MOST_FIELDS:
        for name in names:
            inner = [each.get(name) if isinstance(each, dict) else None for each in values]
            yield from _fields((*path, name), inner, within)
    elif lists and not within:
        yield from _fields(path, [item for each in lists for item in each], path)
    elif not (objects or lists):
        yield Field(path, nested.as_cells(values), within)


def _lists_of_objects(path: tuple[str, ...], value: Any) -> Iterator[tuple[int, str]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield len(value), ".".join(path)
    elif isinstance(value, dict) and len(path) < DEEPEST:
        for name, inner in value.items():
            yield from _lists_of_objects((*path, name), inner)


def _first_rows(file: DataFile, options: Options) -> pl.DataFrame:
    for chunk in format_of(file, None).read(file, options):
        if len(chunk.rows):
            return chunk.rows
    raise PlylakeError(f"{file.name} has no records to draft a mapping from.")


def read_sample(file: DataFile, options: Options) -> Sample:
    form, rows, given = format_of(file, None), _first_rows(file, options), None
    names = pl.Series(rows.drop(POSITION).columns, dtype=pl.String)
    if not form.sparse and 3 * names.str.contains(r"^-?[0-9]+([.,][0-9]+)?$").sum() >= len(names):
        given = tuple(f"column_{number + 1}" for number in range(len(names)))  # it has no header
        rows = _first_rows(file, replace(options, columns=given))
    columns = {each.name: nested.parsed(each) for each in rows.drop(POSITION).head(RECORDS)}
    if form.name == "json" and len(rows) == 1 and options.records is None:
        inside = [*_lists_of_objects((), {name: values[0] for name, values in columns.items()})]
        if inside:
            return read_sample(file, replace(options, records=max(inside)[1]))
    fields = [each for name, values in columns.items() for each in _fields((name,), values, None)]
    return Sample(fields, options.records, given)
