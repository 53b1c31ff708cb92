"""Finding a table's header among the titles, notes and blank rows that people put above it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Options, column_key
from plylake.ingest.readers.chunks import own_name
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError

SAMPLE_ROWS = 200


class Row(NamedTuple):
    position: int
    cells: list[str]
    ended: bool = True  # false for a last line with no line end


@dataclass(frozen=True)
class Header:
    position: int  # 0 when the names are the mapping's and the file has none
    cells: Sequence[str]
    fit: tuple[int, ...]  # of several ways to read a file, the greatest is the likeliest


def extent(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that holds something."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def keys(cells: Sequence[str]) -> list[str]:
    return [column_key(cell.strip()) for cell in cells[: min(extent(cells), limits.COLUMNS + 1)]]


def _is_comment(row: Row) -> bool:
    # A column may well be called `#`.
    return row.cells[0].startswith(("#", "//")) and len(row.cells[0].strip()) > 1


def _is_label(row: Row) -> bool:
    """Such as `Season, 2024` in a title block."""
    return extent(row.cells) == 2 and row.cells[1][:1].isdigit()


def _agreeing(rows: Sequence[Row], width: int) -> int:
    return sum(len(row.cells) >= width >= extent(row.cells) for row in rows)


def _given(rows: Sequence[Row], columns: Sequence[str]) -> Header:
    spelling = {column_key(name): name for name in columns}
    agreeing = _agreeing(rows, len(columns))
    for row in rows:
        if sorted(found := keys(row.cells)) == sorted(spelling):
            return Header(row.position, [spelling[key] for key in found], (1, agreeing))
    return Header(0, columns, (0, agreeing))


def _by_shape(rows: Sequence[Row]) -> Row:
    """The first row that is as wide as most, and is not a title padded with empty cells."""
    rows = [row for row in rows if not _is_comment(row)] or rows
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda each: (widths[each] * min(each, 3), each))
    filled = max(extent(row.cells) for row in rows if len(row.cells) == width)
    return next(
        row
        for row in rows
        if extent(row.cells) == filled
        or (len(row.cells) == width and extent(row.cells) > filled / 2 and not _is_label(row))
    )


def find_header(rows: Sequence[Row], options: Options) -> Header:
    """`rows` are a table's first few, and none of them is blank."""
    if options.columns:
        return _given(rows, options.columns)
    matches = [len(options.wanted.intersection(keys(row.cells))) for row in rows]
    best = max(matches)
    # A single match is as likely to be a label in a title block, so the shape must agree with it.
    found = [row for row, count in zip(rows, matches, strict=True) if best and count == best]
    shaped = _by_shape(rows)
    if shaped in found and best == 1:
        found = [shaped]
    header = min(found or [shaped], key=_is_comment)
    below = [row for row in rows if row.position > header.position]
    used = [extent(row.cells) for row in below if len(row.cells) == len(header.cells)]
    width = max([extent(header.cells), *used])
    agreeing = _agreeing(below, width)
    is_table = width > 1 and 2 * agreeing >= len(below)
    return Header(header.position, header.cells[:width], (best, is_table, agreeing, width))


def _spelling(name: str) -> str:
    """Stricter than `column_key`, since `wins` and `wins %` are two columns."""
    return re.sub(r"[\s_-]", "", name.casefold())


def column_names(file: DataFile, header: Header, options: Options) -> list[str]:
    place = f"{file.name}, row {header.position}" if header.position else file.name
    if len(header.cells) > limits.COLUMNS:
        raise PlylakeError(
            f"{place}: there are more than {limits.COLUMNS:,} columns. Remove those not needed."
        )
    written = [cell.strip() or f"column_{n}" for n, cell in enumerate(header.cells, 1)]
    names: list[str] = []
    taken, seen = set(map(_spelling, written)), Counter[str]()
    for name in map(own_name, written):
        spelling = _spelling(name)
        seen[spelling] += 1
        if seen[spelling] > 1:
            while _spelling(f"{name}_{seen[spelling]}") in taken:
                seen[spelling] += 1
            first, name = name, f"{name}_{seen[spelling]}"
            if column_key(first) in options.wanted and column_key(name) not in options.wanted:
                raise PlylakeError(
                    f"{place}: two columns are called {excerpt(first)}. Rename one of them, or "
                    f"map the second too, as {excerpt(name)}."
                )
            taken.add(_spelling(name))
        names.append(name)
    return names
