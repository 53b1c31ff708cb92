"""The Generic Game Format of the GGS server: `(;GM[Othello]PB[...]...B[d3/0.5/1.2]W[c5];)`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import TOO_MANY_MOVES, Record, probed, sparse_chunks
from plylake.ingest.text import OR_STOP, TOO_LONG, excerpt, lines
from plylake.rules.records import Reject

KIND = "a GGF file"
USUAL_PROPERTIES = ("GM", "PC", "DT", "PB", "PW", "RB", "RW", "TI", "TB", "TW", "TY", "RE", "BO")
OWN_COLUMNS = {
    "played_at": pl.String,
    "moves": pl.List(pl.String),
    "colours": pl.List(pl.String),
    "eval": pl.List(pl.Float64),
    "think_ms": pl.List(pl.Int64),
}
CHUNK_GAMES = 5000
ZONE_HOURS = {"MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}

CUT = "the game is cut off: it does not end with ;)"
NOT_A_GAME = "this text is not a game: it does not begin with (;"

# A game's start is known by its first property, so that a lost bracket costs only one game.
_START = re.compile(r"(?=\(;\s*(?:[A-Z]{2}\[|$))")
_PROPERTY = re.compile(rf"([A-Z][A-Z0-9]*)\s*\[((?:[^\]\\]|\\.{OR_STOP})*+)\]", re.DOTALL)
_GAME = re.compile(rf"\(;(?:[\s;]*+{_PROPERTY.pattern}{OR_STOP})*+", re.DOTALL)
_END = re.compile(r"\s*;\s*\)")
_MOVE = re.compile(
    r"\s*([^/\s]+)\s*(?:/\s*([-+]?[0-9]{0,9}\.?[0-9]+(?:[eE][-+]?[0-9]{1,2})?)?\s*"
    r"(?:/\s*((?:[0-9]{1,6}:){0,2}[0-9]{1,9}(?:\.[0-9]*)?)?\s*(?:[,/].*)?)?)?"
)
_DATE = re.compile(
    r"([0-9]{4})[.-]([0-9]{1,2})[.-]([0-9]{1,2})"
    r"(?:[_ T]([0-9]{1,2}):([0-9]{2}):([0-9]{2})[. ]?([A-Z]*))?"
)


def _played_at(written: str) -> str | None:
    """In UTC where the zone is known. Another spelling stays as it is."""
    with suppress(ValueError, OverflowError):
        if re.fullmatch("[0-9]{9,10}", written):
            return datetime.fromtimestamp(int(written), UTC).replace(tzinfo=None).isoformat()
        if match := _DATE.fullmatch(written):
            year, month, day, hour, minute, second = map(int, match.groups("0")[:6])
            local = datetime(year, month, day, hour, minute, second)
            return (local - timedelta(hours=ZONE_HOURS.get(match[7], 0))).isoformat()
    return written or None


def _milliseconds(written: str) -> int:
    parts = reversed(written.split(":"))
    return round(1000 * sum(float(part) * 60**place for place, part in enumerate(parts)))


def _record(position: int, text: str) -> Record | Reject:
    if not (game := _GAME.match(text)):
        return Reject(position, NOT_A_GAME)
    if not _END.match(text, game.end()):
        rest = text[game.end() :].strip()
        return Reject(position, f"{excerpt(rest)} is not a property" if ";)" in rest else CUT)
    fields: dict[str, Any] = {}
    moves, colours, evals, times = [], [], [], []
    for name, value in _PROPERTY.findall(game[0]):
        if name not in ("B", "W"):
            value = re.sub(r"\\([\]\\])", r"\1", value) or None
            if fields.setdefault(name, value) != value and name in USUAL_PROPERTIES:
                return Reject(position, f"the game has two different {name} properties")
        elif move := _MOVE.fullmatch(value):
            moves.append(move[1])
            colours.append(name)
            evals.append(float(move[2]) if move[2] else None)
            times.append(_milliseconds(move[3]) if move[3] else None)
        else:
            return Reject(position, f"{excerpt(value)} is not move/evaluation/time")
    if len(moves) > limits.MOVES_PER_GAME:
        return Reject(position, TOO_MANY_MOVES)
    own = (_played_at((fields.get("DT") or "").strip()), moves, colours, evals, times)
    return Record(position, fields | dict(zip(OWN_COLUMNS, own, strict=True)), len(text))


def _texts(file: DataFile, encoding: str | None) -> Iterator[tuple[str, str | None]]:
    """Each game's text and fault. A game may share a line or run over several."""
    held: list[str] = []
    size, damage = 0, None
    for _, text, _, fault in lines(file, encoding):
        for place, part in enumerate(_START.split(text)):
            if place or (held and held[-1].rstrip().endswith(";)")):
                yield "\n".join(held), damage
                held, size, damage = [], 0, None
            size += len(part) + 1
            damage = damage or fault or (TOO_LONG if size > limits.RECORD_BYTES else None)
            if damage:
                held.clear()
            held.append(part)
    yield "\n".join(held), damage


def _records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    position = 0
    for text, fault in _texts(file, options.encoding):
        # The server's archives begin each line with its number of games.
        if fault or text.strip(" \t\n0123456789"):
            position += 1
            yield Reject(position, fault) if fault else _record(position, text)


def read_ggf(file: DataFile, options: Options) -> Iterator[Chunk]:
    records = probed(file, _records(file, options), KIND)
    yield from sparse_chunks(file, records, types=OWN_COLUMNS, most=CHUNK_GAMES)


GGF = Format(
    "ggf", KIND, (".ggf",), read_ggf, sparse=True, usual_columns=(*USUAL_PROPERTIES, *OWN_COLUMNS)
)
