"""Four-in-a-row as its studies record it: a row for each move by a person, with the boards before.

The opponent's moves have no rows. Each is the one stone by which two boards differ, so a reply to
the person's last move is not in the file.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import polars as pl

from plylake.games.four_in_a_row.rules import BLACK, CELLS, EMPTY, FOUR_IN_A_ROW, WHITE
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import POSITION, Chunk, Format, Options, column_key
from plylake.ingest.readers.chunks import Record, sparse_chunks
from plylake.ingest.readers.delimited import CSV
from plylake.ingest.text import excerpt
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError

KIND = "a table of four-in-a-row boards"
NEEDED, SECONDS = ("participant", "game", "black", "white", "colour", "move"), "rt_s"
OWN_COLUMNS = {
    **dict.fromkeys(("participant", "game", "colour", "setup"), pl.String),
    **dict.fromkeys(("moves", "think_ms"), pl.List(pl.String)),
}
LONGEST_SECONDS = 10**6

Cells = dict[str, str]
Boards = tuple[int, int]  # black's and white's, with a bit for each cell


def _whole(cells: Cells, name: str, limit: int) -> int:
    text = cells[name].replace(",", ".").removesuffix(".0")
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) < limit):
        raise ValueError(f"`{name}` is {excerpt(cells[name])}, not a whole number below {limit}")
    return int(text)


def _milliseconds(seconds: str) -> str | None:
    """Some recorded times are negative, and those are as good as unknown."""
    try:
        value = float(seconds.replace(",", "."))
    except ValueError:
        return None
    return str(round(1000 * value)) if 0 <= value < LONGEST_SECONDS else None


class _Turn(NamedTuple):
    boards: Boards
    side: int
    cell: int
    think_ms: str | None

    @classmethod
    def of(cls, cells: Cells) -> Self:
        if (colour := cells["colour"].lower()) not in FOUR_IN_A_ROW.sides:
            raise ValueError(f"`colour` is {excerpt(cells['colour'])}, not black or white")
        return cls(
            boards=(_whole(cells, "black", 2**CELLS), _whole(cells, "white", 2**CELLS)),
            side=FOUR_IN_A_ROW.sides.index(colour),
            cell=_whole(cells, "move", CELLS),
            think_ms=_milliseconds(cells.get(SECONDS, "")),
        )


def _with_stone(boards: Boards, side: int, cell: int) -> Boards:
    return boards[0] | (side == 0) << cell, boards[1] | (side == 1) << cell


def _setup(boards: Boards) -> str:
    if boards[0] & boards[1]:
        raise ValueError("a cell holds both colours")
    marks = EMPTY + BLACK + WHITE
    return "".join(marks[(boards[0] >> n & 1) + 2 * (boards[1] >> n & 1)] for n in range(CELLS))


def _game(rows: list[Cells]) -> dict[str, object]:
    turns = sorted(dict.fromkeys(map(_Turn.of, rows)), key=lambda turn: sum(turn.boards))
    side, first = turns[0].side, turns[0].boards
    if any(turn.side != side for turn in turns):
        raise ValueError("the person's colour changes within the game")
    if first[0].bit_count() - first[1].bit_count() != side:
        raise ValueError(f"black moves first, so it is not {FOUR_IN_A_ROW.sides[side]}'s turn")
    # Where the first rows are lost, nothing tells in what order the stones so far were placed.
    is_whole = first[side] == 0 and first[1 - side].bit_count() == side
    boards = start = (0, 0) if is_whole else first
    moves: list[int] = []
    times: list[str | None] = []
    for turn in turns:
        if moves or turn.boards != boards:
            reply = (turn.boards[1 - side] ^ boards[1 - side]).bit_length() - 1
            if reply < 0 or turn.boards != _with_stone(boards, 1 - side, reply):
                raise ValueError("two boards differ by other than a move each: is a row missing?")
            moves.append(reply)
            times.append(None)
        moves.append(turn.cell)
        times.append(turn.think_ms)
        boards = _with_stone(turn.boards, side, turn.cell)
    return {
        "colour": FOUR_IN_A_ROW.sides[side],
        "setup": _setup(start),
        "moves": list(map(str, moves)),
        "think_ms": times,
    }


def _records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    wanted = {column_key(name): name for name in (*NEEDED, SECONDS)}
    games: dict[tuple[str, str], tuple[int, list[Cells]]] = {}
    for chunk in CSV.read(file, replace(options, wanted=frozenset(wanted))):
        yield from chunk.rejects
        names = {wanted[key]: x for x in chunk.rows.columns if (key := column_key(x)) in wanted}
        if lacking := [name for name in NEEDED if name not in names]:
            raise PlylakeError(f"{file.name} is not {KIND}: it lacks {', '.join(lacking)}.")
        for position, *cells in chunk.rows.select(POSITION, *names.values()).iter_rows():
            row = dict(zip(names, ((cell or "").strip() for cell in cells), strict=True))
            games.setdefault((row["participant"], row["game"]), (position, []))[1].append(row)
    for (participant, game), (position, rows) in games.items():
        try:
            if not (participant and game):
                raise ValueError("`participant` or `game` is missing")
            yield Record(position, {"participant": participant, "game": game, **_game(rows)}, CELLS)
        except ValueError as error:
            yield Reject(position, str(error))


def read_boards(file: DataFile, options: Options) -> Iterator[Chunk]:
    """A record is a game, at the place of its first row. The file is held in memory."""
    return sparse_chunks(file, _records(file, options), types=OWN_COLUMNS)


BOARDS = Format("boards", KIND, (), read_boards)
