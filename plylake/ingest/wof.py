"""The World Othello Federation's rating lists.

    pays = FRA

    280016 SURNAME, First    %_<1714>

A player with no `%_<>` is unrated. The list's date is in the file's name and nowhere else.
"""

import re
from collections import Counter
from datetime import datetime
from pathlib import Path

import polars as pl

from plylake.games.records import RatingRecords, Reject
from plylake.ingest.text import first_lines, read_lines
from plylake.support.errors import PlylakeError
from plylake.support.names import normalise

METHOD = "wof"

_ENTRY = re.compile(r"\d+\s(?P<name>[^%<>]+)(?:%_<\s*(?P<rating>[-+]?\d{1,5})\s*>)?")
_HEADING = re.compile(r"%.*|pays\s*=.*", re.IGNORECASE)
_DATE = re.compile(r"(?<!\d)(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")


def is_wof(path: Path) -> bool:
    entries = (_ENTRY.fullmatch(line.strip()) for line in first_lines(path))
    return any(entry and entry["rating"] for entry in entries)


def _date(path: Path) -> datetime:
    for year, month, day in _DATE.findall(path.name):
        try:
            return datetime(int(year), int(month), int(day))
        except ValueError:
            continue
    raise PlylakeError(
        f"{path}: a rating list needs its date in its name, as in joueurs_2022-09-25.txt."
    )


def read_wof(path: Path) -> RatingRecords:
    as_of, lines = _date(path), read_lines(path)
    rated, rejects, filtered = [], [], 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or _HEADING.fullmatch(line):
            continue
        entry = _ENTRY.fullmatch(line)
        if not entry:
            rejects.append(Reject(number, "expected `number NAME %_<rating>`"))
        elif entry["rating"] is None and number == len(lines):
            rejects.append(Reject(number, "the file ends within this line, and may be truncated"))
        elif entry["rating"] is None or "(" in entry["name"]:  # unrated, or a program
            filtered += 1
        else:
            rated.append((number, entry["name"].strip(), float(entry["rating"])))

    # The lists' ids are not WTHOR's, so nothing but the name can say whose a rating is.
    times_rated = Counter(normalise(name) for _, name, _ in rated)
    rows = []
    for number, name, rating in rated:
        if times_rated[normalise(name)] > 1:
            rejects.append(Reject(number, "the list rates more than one player of this name"))
        else:
            rows.append((name, rating))
    ratings = pl.DataFrame(rows, {"name": pl.String, "rating": pl.Float64}, orient="row")
    return RatingRecords(
        ratings.with_columns(as_of=as_of, method=pl.lit(METHOD)), filtered, rejects
    )
