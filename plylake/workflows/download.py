"""Fetch a public corpus: which files it has, and where its publisher keeps them."""

import logging
import os
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import is_zipfile

import numpy as np

from plylake.games.othello.readers import wthor
from plylake.ingest.fetch import Cut, Download, MissingError, OfflineError
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Home, Workspace

log = logging.getLogger(__name__)

PUBLISHERS = {
    "wthor": "https://www.ffothello.org/wthor/base/",
    "lichess": "https://database.lichess.org/standard/",
    "skillcraft": "https://archive.ics.uci.edu/static/public/272/",
}
FIRST_WTHOR_YEAR = 1977
FIRST_LICHESS_MONTH = "2013-01"
SKILLCRAFT_FILE = "skillcraft1+master+table+dataset.zip"
LICHESS_SUMS = "sha256sums.txt"
MEGABYTE = 10**6


def _checked_mirror(mirror: str) -> str:
    try:
        parts = urlsplit(mirror)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or re.search(r"[?#\s]", mirror):
        raise PlylakeError(
            f"{mirror!r} cannot be a mirror: give the http or https address of the folder that "
            "holds the files."
        )
    return mirror.rstrip("/") + "/"


def _years(period: str) -> range:
    this_year = date.today().year
    if found := re.fullmatch(r"([0-9]{4})(?:-([0-9]{4}))?", period):
        first, last = int(found[1]), int(found[2] or found[1])
        if FIRST_WTHOR_YEAR <= first <= last <= this_year:
            return range(first, last + 1)
    raise PlylakeError(
        f"{period!r} is not a period of WTHOR. Give a year from {FIRST_WTHOR_YEAR} to "
        f"{this_year}, or a range such as 2017-2023."
    )


def _is_open(year: int, on: date) -> bool:
    """A year's games go on being published well into the next."""
    return on.year <= year + 1


def _has_its_records(path: Path) -> bool:
    """As many as a WTHOR header states."""
    data = path.read_bytes()
    if len(data) < wthor.HEADER.itemsize:
        return False
    games, names = np.frombuffer(data, wthor.HEADER, 1)[["games", "names"]].item()
    width = wthor.PLAYER_WIDTH if wthor.PLAYERS_FILE in path.name else wthor.TOURNAMENT_WIDTH
    return len(data) >= wthor.HEADER.itemsize + games * wthor.RECORD.itemsize + names * width


def _wthor_file(base: str, path: Path, *, revalidate: bool) -> None:
    Download(base + path.name, path, looks_whole=_has_its_records).fetch(revalidate=revalidate)


def _wthor_year(base: str, path: Path, year: int, refresh: bool) -> None:
    growing = path.is_file() and _is_open(year, date.fromtimestamp(path.stat().st_mtime))
    try:
        _wthor_file(base, path, revalidate=refresh or growing)
    except MissingError:
        if not _is_open(year, date.today()):
            raise
        log.warning("%s is not published yet.", path.name)


def _wthor(base: str, folder: Path, periods: Sequence[str], refresh: bool) -> list[Path]:
    today = date.today()
    spans = [_years(period) for period in periods or [f"{FIRST_WTHOR_YEAR}-{today.year}"]]
    games = {year: folder / f"WTH_{year}.wtb" for year in sorted(set().union(*spans))}
    lists = [folder / wthor.PLAYERS_FILE, folder / wthor.TOURNAMENTS_FILE]
    absent = {path for path in (*games.values(), *lists) if not path.is_file()}
    optional = {path for year, path in games.items() if not periods and _is_open(year, today)}
    try:
        if absent or refresh:
            # The lists go first, so that no interruption leaves games newer than their names.
            for path in lists:
                _wthor_file(base, path, revalidate=True)
            for year, path in games.items():
                _wthor_year(base, path, year, refresh)
    except OfflineError:
        if refresh or not absent <= optional:
            raise
        names = " and ".join(sorted(path.name for path in absent))
        log.warning("The server cannot be reached to look for %s.", names)
    if not (present := [path for path in games.values() if path.is_file()]):
        raise PlylakeError("WTHOR has no games for that period yet. Give an earlier year.")
    return present + lists


def _months(periods: Sequence[str]) -> list[str]:
    if not periods:
        raise PlylakeError(
            f"Give a month of Lichess games, such as {FIRST_LICHESS_MONTH}. Recent months are "
            "tens of GB each, of which --megabytes fetches only the start."
        )
    for period in periods:
        is_month = re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", period)
        if not is_month or not FIRST_LICHESS_MONTH <= period <= f"{date.today():%Y-%m}":
            raise PlylakeError(
                f"{period!r} is not a month of Lichess games. Give a past one as YYYY-MM, from "
                f"{FIRST_LICHESS_MONTH} on."
            )
    return sorted(set(periods))


def _lichess(base: str, folder: Path, month: str, megabytes: int | None, refresh: bool) -> Path:
    stem = f"lichess_db_standard_rated_{month}"
    whole, start = folder / f"{stem}.pgn.zst", f"{stem}.first-{{}}MB.pgn.zst"
    return Download(
        base + whole.name,
        whole,
        cut=Cut(folder / start.format(megabytes), megabytes * MEGABYTE) if megabytes else None,
        cuts=start.format("*"),
        sums=base + LICHESS_SUMS,
    ).fetch(revalidate=refresh)


def _check_request(corpus: str, periods: Sequence[str], megabytes: int | None) -> None:
    if corpus not in PUBLISHERS:
        raise PlylakeError(
            f"There is no download called {corpus!r}. Choose from: {', '.join(PUBLISHERS)}."
        )
    if corpus == "skillcraft" and periods:
        raise PlylakeError("skillcraft is one file, without periods. Leave the period out.")
    if megabytes is not None and corpus != "lichess":
        raise PlylakeError(f"The files of {corpus} are of use only whole. Leave --megabytes out.")
    if megabytes is not None and (not isinstance(megabytes, int) or megabytes < 1):
        raise PlylakeError(f"--megabytes must be a whole number from 1 up, not {megabytes!r}.")


def download(
    corpus: str,
    *periods: str,
    out: str | os.PathLike[str] | None = None,
    mirror: str | None = None,
    megabytes: int | None = None,
    refresh: bool = False,
    home: Home = None,
) -> list[Path]:
    """Fetch a public corpus into `out`, else the workspace's downloads, and return its files.

    Periods are years or ranges of years for wthor, and months for lichess, of which `megabytes`
    takes only the start. Finished files are kept, unless `refresh` finds that they have changed,
    and unfinished ones are resumed. `mirror` replaces the address of the publisher's folder.
    """
    periods = tuple(map(str, periods))
    _check_request(corpus, periods, megabytes)
    base = PUBLISHERS[corpus] if mirror is None else _checked_mirror(mirror)
    if out is None:
        folder = Workspace.locate(home).root / "downloads" / corpus
    else:
        folder = Path(out).expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise PlylakeError(f"{folder} is a file. Give a folder to download into.")
    if corpus == "wthor":
        return _wthor(base, folder, periods, refresh)
    if corpus == "lichess":
        return [_lichess(base, folder, month, megabytes, refresh) for month in _months(periods)]
    table = Download(base + SKILLCRAFT_FILE, folder / SKILLCRAFT_FILE, looks_whole=is_zipfile)
    return [table.fetch(revalidate=refresh)]
