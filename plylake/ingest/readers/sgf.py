"""The Smart Game Format: `(;GM[1]PB[ann]PW[bob];B[pd](;W[dp])(;W[dd]))`.

A node's first variation goes on with the main line, so that line is all the text before the first
closing parenthesis, and no tree is built.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import (
    TOO_MANY_MOVES,
    Record,
    empty_file,
    other_kind,
    sparse_chunks,
)
from plylake.ingest.spellings import sgf_values
from plylake.ingest.text import DAMAGED, OR_STOP, TOO_LONG, TRUNCATED, Truncated, excerpt, pieces
from plylake.rules.records import Reject

KIND = "an SGF file"
SETUP = ("AB", "AW", "AE", "PL")
# With the moves, these tell one game from another. A copy that somebody has annotated is the same.
FACTS = (
    *("GM", "SZ", "HA", "KM", "RU", "TM", "OT", "GN", "EV", "RO", "PC", "DT", "RE"),
    *("PB", "PW", "BR", "WR", "BT", "WT", *SETUP),
)
REMARKS = ("AN", "AP", "CP", "GC", "ON", "SO", "US")
COLUMNS = dict.fromkeys((*FACTS, *REMARKS), pl.String) | {
    **dict.fromkeys(("game_key", "played_at", "date_precision", "winner"), pl.String),
    **dict.fromkeys(("margin", "black_rating", "white_rating"), pl.Float64),
    **dict.fromkeys(("moves", "colours"), pl.List(pl.String)),
    "clock_ms": pl.List(pl.Int64),
}
COLOURS = {"B": "black", "W": "white"}
CHUNK_GAMES = 2000

CUT = "the game is cut off: a ( or [ is never closed"
NOT_A_GAME = "this text is not a game: it does not begin with (;"
OVERRUN = "the game goes on after its last )"

_LONG = "\0long"  # stands for the start of a game that is too long to hold
_NAME, _VALUE = r"[A-Za-z][A-Za-z0-9]*+", rf"\[(?:[^\]\\]++|\\.{OR_STOP})*+\]"
_VALUES = re.compile(_VALUE, re.DOTALL)
_PROPERTY = re.compile(rf"([\s(;]*+)({_NAME})\s*+((?:{_VALUE}\s*+{OR_STOP})++)", re.DOTALL)
_MAIN_LINE = re.compile(
    rf"(?:[\s(;]*+{_NAME}\s*+(?:{_VALUE}\s*+{OR_STOP})++{OR_STOP})*+", re.DOTALL
)
_CLOSING = re.compile(r"[\s(;]*+\)")
_BRANCH = re.compile(rf"(?:[^\[)]++|{_VALUE}{OR_STOP})*+(\)++)", re.DOTALL)
_OPENING = re.compile(r"\s*+\(\s*+;")
_OPENING_OF_NO_MOVE = re.compile(rf"\(\s*+;\s*+(?![BW]\s*\[){_NAME}\s*\[")
# Only a game's first node has FF, GM or SZ, so a lost bracket costs one game. In a comment that
# quotes such a node, each ] has a backslash.
_PLAIN = r"\s*+\[[^][\\]*+\]"
_ROOT = re.compile(
    rf"\(\s*+;(?:\s*+{_NAME}(?:{_PLAIN}{OR_STOP})++)*?"
    rf"\s*+(?:F[a-z]*F|G[a-z]*M|S[a-z]*Z)[a-z]*{_PLAIN}"
)
_STRAY_PROPERTY = re.compile(r"[A-Z]\[")
_SIGN = re.compile(rf"\A\s*\(|\(\s*;[\s;]*+{_NAME}\s*\[")


def _end(text: str, at: int, stop: int) -> int | None:
    """Where the tree that opens at `at` is closed."""
    depth = 0
    while branch := _BRANCH.match(text, at, stop):
        depth += _VALUES.sub("", branch[0]).count("(") - len(branch[1])
        at = branch.end()
        if depth <= 0:
            return at
    return None


def _trees(text: str) -> Iterator[tuple[int, int | None]]:
    """Where each game starts and is closed. A move amid other text is a broken game's variation."""
    for at, stop in pairwise([0, *(each.start() for each in _ROOT.finditer(text)), len(text)]):
        while found := _OPENING.match(text, at, stop) or _OPENING_OF_NO_MOVE.search(text, at, stop):
            start = text.index("(", found.start())
            yield start, (end := _end(text, start, stop))
            at = end or stop


def _texts(file: DataFile, encoding: str | None) -> Iterator[tuple[str, int | None]]:
    """The text from each game's start to the next one's, and where in it the game is closed."""
    text, start, end, has_begun = "", 0, None, False
    try:
        for piece in pieces(file, encoding):
            text = text[start:]
            if len(text) > limits.RECORD_BYTES:
                text = _LONG + text[-100:]  # the next game may have begun
            text, start, end = text + piece, 0, None
            if not (has_begun := has_begun or bool(_SIGN.search(text))) and text.strip():
                raise other_kind(file, KIND, Reject(1, NOT_A_GAME))
            for following, its_end in _trees(text):
                yield text[start:following], end
                start, end = following, its_end and its_end - following
    except Truncated:
        if end or not text[start:].startswith("("):
            yield text[start:], end
        raise
    if not has_begun:
        raise empty_file(file)
    yield text[start:], end


@lru_cache(maxsize=2**10)
def _short(name: str) -> str:
    """Up to FF[3], AB may be written AddBlack."""
    return re.sub("[a-z]", "", name) or name.upper()


@lru_cache(maxsize=2**12)
def _plain(values: str) -> str:
    """Without brackets and escapes, on one line. A backslash before a line break joins lines."""
    text = " ".join(each[1:-1] for each in _VALUES.findall(values))
    return " ".join(re.sub(r"\\(?:\n|(.))", r"\1", text).split())


def _main_line(text: str, stop: int) -> dict[str, Any]:
    """The properties of the game, and a list item for each move."""
    fields: dict[str, Any] = {}
    moves: list[str] = []
    colours: list[str] = []
    nodes: list[int] = []
    node, clocks = 0, {}
    for gap, name, values in _PROPERTY.findall(text, 0, stop):
        node += ";" in gap
        if (name := _short(name)) in COLOURS:
            moves.append(_plain(values))
            colours.append(COLOURS[name])
            nodes.append(node)
        elif name in ("BL", "WL"):
            clocks[node, COLOURS[name[0]]] = sgf_values.milliseconds(_plain(values))
        elif name in SETUP:
            if not moves or nodes[0] == node:
                fields.setdefault(name, []).append(_plain(values))
        elif name in COLUMNS and not fields.get(name):
            fields[name] = _plain(values) or None
    fields |= {name: " ".join(fields[name]) for name in SETUP if name in fields}
    fields["GM"] = fields.get("GM") or "1"
    passes = sgf_values.passes(fields["GM"], fields.get("SZ"))
    return fields | {
        "moves": ["pass" if move in passes else move for move in moves],
        "colours": colours,
        "clock_ms": [clocks.get(each) for each in zip(nodes, colours, strict=True)],
    }


def _record(position: int, text: str, end: int | None) -> Record | Reject:
    if len(text) > limits.RECORD_BYTES or text.startswith(_LONG):
        return Reject(position, TOO_LONG)
    if not end:
        return Reject(position, CUT if text.startswith("(") else NOT_A_GAME)
    line = _MAIN_LINE.match(text)
    assert line  # it may be empty
    if not _CLOSING.match(text, line.end()):
        return Reject(position, f"{excerpt(text[line.end() :].strip())} is not a property")
    if _STRAY_PROPERTY.search(text, end):
        return Reject(position, OVERRUN)
    fields = _main_line(text, line.end())
    if len(fields["moves"]) > limits.MOVES_PER_GAME:
        return Reject(position, TOO_MANY_MOVES)
    if unclosed := next((move for move in fields["moves"] if "[" in move), None):
        return Reject(position, f"the move {excerpt(unclosed)} lacks its ]")
    facts = [fields.get(name) or "" for name in FACTS]
    if "\0" in (content := "\n".join([*facts, *fields["moves"], *fields["colours"]])):
        return Reject(position, DAMAGED)
    fields["game_key"] = hashlib.blake2b(content.encode(), digest_size=12).hexdigest()
    fields["played_at"], fields["date_precision"] = sgf_values.first_day(fields.get("DT") or "")
    fields["winner"], fields["margin"] = sgf_values.result(fields.get("RE") or "")
    fields["black_rating"] = sgf_values.rating(fields.get("BR") or "")
    fields["white_rating"] = sgf_values.rating(fields.get("WR") or "")
    return Record(position, fields, len(text))


def _records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    position = 0
    try:
        for text, end in _texts(file, options.encoding):
            # Other text may stand before the first game, such as the head of an email.
            if _OPENING.match(text) or _STRAY_PROPERTY.search(text) or text.startswith(_LONG):
                position += 1
                yield _record(position, text, end)
    except Truncated:
        yield Reject(position + 1, TRUNCATED)
    else:
        if not position:
            yield Reject(1, NOT_A_GAME)


def read_sgf(file: DataFile, options: Options) -> Iterator[Chunk]:
    # Not `probed`: a file often has one game, and a broken one must not stop its whole folder.
    return sparse_chunks(file, _records(file, options), types=COLUMNS, most=CHUNK_GAMES)


SGF = Format("sgf", KIND, (".sgf", ".sgfs"), read_sgf, pooled=True)
