"""The World Othello Federation's rating lists.

    pays = FRA

    280016 SURNAME, First    %_<1714>

A player with no `%_<>` is unrated. The list's date is in the file's name and nowhere else.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import islice

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import POSITION, Chunk, Format, Options
from plylake.ingest.text import TRUNCATED, lines
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError
from plylake.support.names import normalise

KIND = "a World Othello Federation rating list"
LINES_LOOKED_AT = 1500
LONGEST_LINE = 1000
NAMESAKES = "the list rates more than one player of this name"

_ENTRY = re.compile(r"\d+\s(?P<name>[^%<>]+)(?:%_<\s*(?P<rating>[-+]?\d{1,5})\s*>)?")
_HEADING = re.compile(r"%.*|pays\s*=.*", re.IGNORECASE)
_DATE = re.compile(r"(?<!\d)(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")


def _entry(text: str) -> re.Match[str] | None:
    return _ENTRY.fullmatch(text.strip()) if len(text) <= LONGEST_LINE else None


def _is_a_list(file: DataFile, options: Options) -> bool:
    try:
        first = islice(lines(file, options.encoding), LINES_LOOKED_AT)
        return any((entry := _entry(line.text)) and entry["rating"] for line in first)
    except PlylakeError:  # not text
        return False


def _date(file: DataFile) -> date:
    for year, month, day in _DATE.findall(file.plain_name):
        with suppress(ValueError):
            return date(int(year), int(month), int(day))
    raise PlylakeError(
        f"{file.name}: a rating list needs its date in its name, as in joueurs_2022-09-25.txt."
    )


def _read(file: DataFile, options: Options) -> Iterator[Chunk]:
    if not _is_a_list(file, options):
        if file.named:
            raise PlylakeError(f"{file.name} is not {KIND}.")
        return  # a .txt file in a folder could be anything
    as_of = _date(file)
    rated, rejects, filtered = [], [], 0
    for number, text, ended, fault in lines(file, options.encoding):
        if fault:
            rejects.append(Reject(number, fault))
        elif not text.strip() or _HEADING.fullmatch(text.strip()):
            continue
        elif not (entry := _entry(text)):
            rejects.append(Reject(number, "expected `number NAME %_<rating>`"))
        elif entry["rating"] is None and not ended:
            rejects.append(Reject(number, TRUNCATED))
        elif entry["rating"] is None or "(" in entry["name"]:  # unrated, or a program
            filtered += 1
        else:
            rated.append((number, entry["name"].strip(), float(entry["rating"])))

    columns = pl.Schema({POSITION: pl.Int64, "name": pl.String, "rating": pl.Float64})
    rows = pl.DataFrame(rated, columns, orient="row").with_columns(date=as_of)
    # The lists' ids are not WTHOR's, so nothing but the name can say whose a rating is.
    spellings = pl.Series([normalise(name, "wof") for name in rows["name"]], dtype=pl.String)
    is_shared = spellings.is_duplicated()
    rejects += [Reject(position, NAMESAKES) for position in rows[POSITION].filter(is_shared)]
    yield Chunk(rows.filter(~is_shared), rejects, filtered)


WOF = Format("wof", KIND, (".txt",), _read)
