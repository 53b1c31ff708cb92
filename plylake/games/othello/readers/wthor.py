"""WTHOR, the Fédération Française d'Othello's database of tournament games.

Each year's .wtb file is a 16-byte header and then 68-byte games, little-endian. Players and
tournaments are numbers, which index WTHOR.JOU and WTHOR.TRN in the same folder.
"""

import logging
from collections.abc import Iterator
from datetime import datetime

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import POSITION, Chunk, Format, Options
from plylake.rules.records import Reject
from plylake.support.chance import seed_of
from plylake.support.errors import PlylakeError

log = logging.getLogger(__name__)

KIND = "a WTHOR file of games"
GAMES_PER_CHUNK = 20_000
MOST_NAMES = 2**16

PLAYERS_FILE, PLAYER_WIDTH = "WTHOR.JOU", 20
TOURNAMENTS_FILE, TOURNAMENT_WIDTH = "WTHOR.TRN", 26

HEADER = np.dtype(
    [
        ("century", "u1"),
        ("written", "u1", 3),
        ("games", "<u4"),
        ("names", "<u2"),
        ("year", "<u2"),
        ("board_size", "u1"),
        ("puzzles", "u1"),
        ("unused", "u1", 2),
    ]
)
RECORD = np.dtype(
    [
        ("tournament", "<u2"),
        ("players", "<u2", 2),
        ("black_discs", "u1"),
        ("theoretical_discs", "u1"),
        ("moves", "u1", 60),
    ]
)
CENTURIES = (19, 20)
UNKNOWN_PLAYER = 0
SQUARES = 64

# A move's byte is 10 × row + column, from 11 for a1.
_SQUARE_OF_BYTE = np.full(256, -1)
_SQUARE_OF_BYTE[[10 * (s // 8 + 1) + s % 8 + 1 for s in range(SQUARES)]] = range(SQUARES)
_SQUARE_NAMES = pa.array(column + row for row in "12345678" for column in "abcdefgh")


def _header(start: bytes) -> np.void:
    return np.frombuffer(start.ljust(HEADER.itemsize, b"\0"), HEADER, 1)[0]


def _has_games(file: DataFile, start: bytes) -> bool:
    header = _header(start)
    if header["century"] not in CENTURIES:
        return False
    if len(start) < HEADER.itemsize:  # cut here, it has only its name and first byte to go by
        return file.suffix == ".wtb"
    return bool(
        header["names"] == 0
        and header["board_size"] in (0, 8)
        and header["puzzles"] == 0
        and header["year"] // 100 in CENTURIES
    )


def _names(games: DataFile, file_name: str, width: int) -> list[str] | None:
    """The names in a file beside `games`, or None if it is not there."""
    if not (found := games.beside(file_name)):
        return None
    with found[0].open() as stream:
        start, data = stream.read(HEADER.itemsize), stream.read(MOST_NAMES * width)
    header = _header(start)
    if len(start) < HEADER.itemsize or header["century"] not in CENTURIES or header["games"]:
        raise PlylakeError(f"{found[0].name} is not a WTHOR list of names. Download it again.")
    starts = range(0, len(data) - width + 1, width)
    return [data[at : at + width].split(b"\0")[0].decode("latin-1").strip() for at in starts]


def _faults(records: np.ndarray, players: list[str] | None) -> dict[int, str]:
    moves, faults = records["moves"], {}
    if players is not None:
        for row in np.flatnonzero(records["players"].max(axis=1) >= len(players)):
            number = records["players"][row].max()
            faults[row] = f"player {number} is not in {PLAYERS_FILE}, which is too old or cut short"
    for row in np.flatnonzero(records["black_discs"] > SQUARES):
        faults[row] = f"the score gives Black {records['black_discs'][row]} discs"
    before_the_padding = np.maximum.accumulate(moves[:, ::-1], axis=1)[:, ::-1] > 0
    unknown = before_the_padding & (_SQUARE_OF_BYTE[moves] < 0)
    for row in np.flatnonzero(unknown.any(axis=1)):
        at = unknown[row].argmax()
        faults[row] = f"move {at + 1} is the byte {moves[row, at]}, which names no square"
    for row in np.flatnonzero(~before_the_padding[:, 0]):
        faults[row] = "the game has no moves"
    return {int(row): fault for row, fault in faults.items()}


def _truncation(size: int, promised: int) -> list[Reject]:
    if size < HEADER.itemsize:
        return [Reject(1, "the file is truncated: it ends within its header")]
    whole, left_over = divmod(size - HEADER.itemsize, RECORD.itemsize)
    if not left_over and whole >= promised:
        return []
    reason = (
        f"the file is truncated: it ends after {left_over} of this record's {RECORD.itemsize} "
        f"bytes, and its header promises {promised} games"
    )
    return [Reject(whole + 1, reason)]


def _player(number: int, players: list[str] | None) -> str | None:
    return None if number == UNKNOWN_PLAYER else players[number] if players else f"player {number}"


def _chunk(
    records: np.ndarray, before: int, year: int, players: list[str] | None, tournaments: list[str]
) -> Chunk:
    faults = _faults(records, players)
    rejects = [Reject(before + row + 1, fault) for row, fault in sorted(faults.items())]
    sound = np.delete(np.arange(len(records)), list(faults))
    records, events = records[sound], dict(enumerate(tournaments))
    played = records["moves"] != 0
    squares = _SQUARE_NAMES.take(_SQUARE_OF_BYTE[records["moves"][played]])
    texts = {
        # WTHOR has no ids, and one record can recur in another year as another game.
        "id": [f"{year}-{seed_of(record.tobytes()):016x}" for record in records],
        "tournament": [events.get(number) for number in records["tournament"].tolist()],
        "black": [_player(number, players) for number in records["players"][:, 0].tolist()],
        "white": [_player(number, players) for number in records["players"][:, 1].tolist()],
    }
    rows = pl.DataFrame(texts, dict.fromkeys(texts, pl.String)).with_columns(
        pl.Series(POSITION, before + sound + 1, pl.Int64),
        # Only the year is known. Its middle is the least wrong date for finding a rating.
        played_at=datetime(year, 7, 1),
        black_discs=pl.Series(records["black_discs"], dtype=pl.Int64),
        moves=pl.Series(pa.ListArray.from_arrays(np.cumsum([0, *played.sum(axis=1)]), squares)),
    )
    return Chunk(rows, rejects)


def _read(file: DataFile, _: Options) -> Iterator[Chunk]:
    if file.plain_name.upper() in (PLAYERS_FILE, TOURNAMENTS_FILE):
        return
    with file.open() as stream:
        if not _has_games(file, start := stream.read(HEADER.itemsize)):
            raise PlylakeError(f"{file.name} is not {KIND} (.wtb).")
        header, size = _header(start), len(start)
        players = _names(file, PLAYERS_FILE, PLAYER_WIDTH)
        tournaments = _names(file, TOURNAMENTS_FILE, TOURNAMENT_WIDTH) or []
        while data := stream.read(GAMES_PER_CHUNK * RECORD.itemsize):
            records = np.frombuffer(data, RECORD, len(data) // RECORD.itemsize)
            before, size = size // RECORD.itemsize, size + len(data)
            yield _chunk(records, before, int(header["year"]), players, tournaments)
    yield Chunk(pl.DataFrame(schema={POSITION: pl.Int64}), _truncation(size, int(header["games"])))
    if players is None:
        log.warning(
            "There is no %s beside %s, so its players are known by number only: they match no "
            "rating list, and programs pass for people. To add names to games already stored, "
            "run `plylake remove wthor` and ingest again.",
            PLAYERS_FILE,
            file.name,
        )


WTHOR = Format("wthor", KIND, (".wtb",), _read)
