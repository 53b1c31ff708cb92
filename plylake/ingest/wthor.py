"""WTHOR, the Fédération Française d'Othello's database of tournament games.

Each year's .wtb file is a 16-byte header and then 68-byte games, little-endian. Players and
tournaments are numbers, which index WTHOR.JOU and WTHOR.TRN in the same folder.
"""

import logging
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from plylake.games.records import GameRecords, Reject
from plylake.games.replay import Steps
from plylake.support.chance import seed_of
from plylake.support.errors import PlylakeError

log = logging.getLogger(__name__)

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


def _header(path: Path) -> np.void | None:
    with path.open("rb") as file:
        start = file.read(HEADER.itemsize)
    if len(start) < HEADER.itemsize or start[0] not in CENTURIES:
        return None
    return np.frombuffer(start, HEADER)[0]


def is_wthor(path: Path) -> bool:
    header = _header(path)
    if header is None:
        # Cut within its header, a file has only its name and first byte to go by.
        short = 0 < path.stat().st_size < HEADER.itemsize
        return short and path.suffix.lower() == ".wtb" and path.read_bytes()[0] in CENTURIES
    return bool(
        header["names"] == 0
        and header["board_size"] in (0, 8)
        and header["puzzles"] == 0
        and header["year"] // 100 in CENTURIES
    )


def _names(games: Path, file_name: str, width: int) -> list[str] | None:
    """The names in a file beside `games`, or None if it is not there."""
    found = (path for path in games.parent.iterdir() if path.name.upper() == file_name)
    path = next(found, None)
    if path is None:
        return None
    header = _header(path)
    if header is None or header["games"] != 0:
        raise PlylakeError(f"{path} is not a WTHOR list of names. Download it again.")
    data = path.read_bytes()
    starts = range(HEADER.itemsize, len(data) - width + 1, width)
    return [data[at : at + width].split(b"\0")[0].decode("latin-1").strip() for at in starts]


def _fault(record: np.void, players: list[str] | None) -> str | None:
    moves = bytes(record["moves"]).rstrip(b"\0")
    if not moves:
        return "the game has no moves"
    if min(squares := _SQUARE_OF_BYTE[list(moves)].tolist()) < 0:
        at = squares.index(-1)
        return f"move {at + 1} is the byte {moves[at]}, which names no square"
    if record["black_discs"] > SQUARES:
        return f"the score gives Black {record['black_discs']} discs"
    if players is not None and (number := max(record["players"].tolist())) >= len(players):
        return f"player {number} is not in {PLAYERS_FILE}, which is too old or cut short"
    return None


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


def _seats(records: np.ndarray, positions: np.ndarray, players: list[str] | None) -> pl.DataFrame:
    names = [
        None if number == UNKNOWN_PLAYER else players[number] if players else f"player {number}"
        for number in records["players"].ravel().tolist()
    ]
    # The stated score already gives empty squares to the winner.
    margin = 2.0 * records["black_discs"] - SQUARES
    return pl.DataFrame(
        {
            "position": np.repeat(positions, 2),
            "seat": np.tile([0, 1], len(records)),
            "name": pl.Series(names, dtype=pl.String),
            "payoff": np.column_stack([margin, 0 - margin]).ravel(),
        }
    ).with_columns(
        # A program's name ends with its author's, in brackets.
        is_agent=pl.col("name").str.contains("(", literal=True).fill_null(False)
    )


def read_wthor(path: Path) -> GameRecords:
    size, data = path.stat().st_size, path.read_bytes().ljust(HEADER.itemsize, b"\0")
    header = np.frombuffer(data, HEADER, 1)[0]
    whole = (len(data) - HEADER.itemsize) // RECORD.itemsize
    records = np.frombuffer(data, RECORD, whole, HEADER.itemsize)
    players = _names(path, PLAYERS_FILE, PLAYER_WIDTH)
    tournaments = dict(enumerate(_names(path, TOURNAMENTS_FILE, TOURNAMENT_WIDTH) or []))
    if players is None:
        log.warning(
            "There is no %s beside %s, so its players are known by number only: they match no "
            "rating list, and programs pass for people. To add names to games already stored, "
            "delete lake/game=othello/source=wthor in the workspace and ingest again.",
            PLAYERS_FILE,
            path.name,
        )

    faults = [_fault(record, players) for record in records]
    rejects = [Reject(row + 1, fault) for row, fault in enumerate(faults) if fault]
    sound = np.flatnonzero([fault is None for fault in faults])
    records, year = records[sound], max(int(header["year"]), 1)
    games = pl.DataFrame(
        {
            "position": sound + 1,
            # WTHOR has no ids, and one record can recur in another year as another game.
            "source_game_id": [f"{year}-{seed_of(record.tobytes()):016x}" for record in records],
            "tournament": [tournaments.get(number) for number in records["tournament"].tolist()],
        },
        schema_overrides={"source_game_id": pl.String, "tournament": pl.String},
    ).with_columns(
        # Only the year is known. Its middle is the least wrong date for finding a rating.
        played_at=datetime(year, 7, 1),
        date_precision=pl.lit("year"),
    )
    played = records["moves"] != 0
    return GameRecords(
        games=games,
        seats=_seats(records, sound + 1, players),
        steps=Steps.of_lengths(_SQUARE_OF_BYTE[records["moves"][played]], played.sum(axis=1)),
        tags=("tournament", "date_precision"),
        rejects=rejects + _truncation(size, int(header["games"])),
    )
