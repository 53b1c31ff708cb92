"""WTHOR's files: one for each year, and the lists of players and tournaments."""

import logging
import re
from datetime import date
from pathlib import Path

from plylake.games.othello.readers import wthor
from plylake.ingest.fetch import MissingError, OfflineError, Order, Publisher, fetch
from plylake.support.errors import PlylakeError

log = logging.getLogger(__name__)

FIRST_YEAR = 1977


def _years(period: str) -> range:
    this_year = date.today().year
    if found := re.fullmatch(r"([0-9]{4})(?:-([0-9]{4}))?", period):
        first, last = int(found[1]), int(found[2] or found[1])
        if FIRST_YEAR <= first <= last <= this_year:
            return range(first, last + 1)
    raise PlylakeError(
        f"{period!r} is not a period of WTHOR. Give a year from {FIRST_YEAR} to {this_year}, or a "
        "range such as 2017-2023."
    )


def _is_open(year: int, on: date) -> bool:
    """A year's games go on being published well into the next."""
    return on.year <= year + 1


def _fetch_year(order: Order, path: Path, year: int) -> None:
    growing = path.is_file() and _is_open(year, date.fromtimestamp(path.stat().st_mtime))
    try:
        fetch(order, path.name, refresh=order.refresh or growing)
    except MissingError:
        if not _is_open(year, date.today()):
            raise
        log.warning("%s is not published yet.", path.name)


def _fetch(order: Order) -> list[Path]:
    today, folder = date.today(), order.folder
    spans = map(_years, order.periods or [f"{FIRST_YEAR}-{today.year}"])
    games = {year: folder / f"WTH_{year}.wtb" for year in sorted(set[int]().union(*spans))}
    lists = [folder / wthor.PLAYERS_FILE, folder / wthor.TOURNAMENTS_FILE]
    absent = {path for path in (*games.values(), *lists) if not path.is_file()}
    optional = {path for year, path in games.items() if not order.periods and _is_open(year, today)}
    try:
        if absent or order.refresh:
            # The lists go first, so that no interruption leaves games newer than their names.
            for path in lists:
                fetch(order, path.name, refresh=True)
            for year, path in games.items():
                _fetch_year(order, path, year)
    except OfflineError:
        if order.refresh or not absent <= optional:
            raise
        names = " and ".join(sorted(path.name for path in absent))
        log.warning("The server cannot be reached to look for %s.", names)
    if not (present := [path for path in games.values() if path.is_file()]):
        raise PlylakeError("WTHOR has no games for that period yet. Give an earlier year.")
    return present + lists


WTHOR = Publisher("https://www.ffothello.org/wthor/base/", _fetch)
