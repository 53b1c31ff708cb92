"""Backgammon matches as Jellyfish text: a column for each player, and a record for each game.

Game 2
Ann : 0                        Bo : 1
 1)                            43: 13/10 13/9
 2) 54: 24/15*                  Doubles => 2
 3)  Drops                      Wins 1 point
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from plylake.games.backgammon.notation import FILLER_PATTERN, WORD_PATTERN
from plylake.games.backgammon.rules import BACKGAMMON_WIN
from plylake.games.records import Reject
from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import Record, probed, sparse_chunks
from plylake.ingest.text import TOO_LONG, excerpt, lines

KIND = "a backgammon match in Jellyfish text"
USUAL_TAGS = ("Site", "Event", "Variation", "Crawford")
OWN_COLUMNS = {
    **dict.fromkeys(("id", "match_key", "match_length", "game_no", "played_at"), pl.String),
    **dict.fromkeys(("starter", "follower", "starter_score", "follower_score"), pl.String),
    **dict.fromkeys(("winner", "points"), pl.String),
    **dict.fromkeys(("moves", "seats"), pl.List(pl.String)),
}
RIGHT_COLUMN = 20  # characters: a line's first entry is the second player's from here on

_TAG = re.compile(r'\s*;\s*\[([^"\]]{1,40}?) +"(.*)"\]\s*')
_LENGTH = re.compile(r"\s*([0-9]{1,4})[ -]point match\s*", re.IGNORECASE)
_GAME = re.compile(r"\s*Game\s+([0-9]{1,6})\s*", re.IGNORECASE)
_PLAYERS = re.compile(r"(.{0,200}?): ?([0-9]{1,6})\s(.{0,200}?): ?([0-9]{1,6})")
_NUMBER = re.compile(r"\s*[0-9]{1,4}\)")
_ENTRY = re.compile(rf"[1-6]{{2}}:\s*\?+|{WORD_PATTERN}")
_RESULT = re.compile(FILLER_PATTERN)


@dataclass
class _Match:
    tags: dict[str, str] = field(default_factory=dict)
    length: str | None = None
    key: str | None = None  # set by its first game
    last_game: int = 0


@dataclass
class _Game:
    match: _Match
    position: int
    number: str | None  # None for text outside any game
    lines: list[str] = field(default_factory=list)
    size: int = 0
    fault: str | None = None

    def add(self, text: str, fault: str | None) -> None:
        self.size += len(text)
        self.fault = self.fault or fault or (TOO_LONG if self.size > limits.RECORD_BYTES else None)
        if not self.fault:
            self.lines.append(text.expandtabs())


def _games(file: DataFile, encoding: str | None) -> Iterator[_Game]:
    """A file may hold several matches, one after another."""
    match, game = _Match(), None
    for position, text, _, fault in lines(file, encoding):
        tag, length, opening = (each.fullmatch(text) for each in (_TAG, _LENGTH, _GAME))
        if tag or length or opening:
            if game:
                yield game
            if match.last_game and not (opening and int(opening[1]) > match.last_game):
                match = _Match()
            game = None
        if tag:
            match.tags[tag[1]] = tag[2]
        elif length:
            match.length = length[1]
        elif opening:
            game, match.last_game = _Game(match, position, opening[1]), max(1, int(opening[1]))
        elif fault or text.strip()[:1] not in ("", ";", "#"):
            game = game or _Game(match, position, None)
            game.add(text, fault)
    if game:
        yield game


def _entries(body: list[str]) -> Iterator[tuple[int, str]]:
    """Each turn, cube action and result, with its column."""
    for line in body:
        number = _NUMBER.match(line)
        for place, entry in enumerate(_ENTRY.finditer(line, number.end() if number else 0)):
            yield int(place > 0 or entry.start() >= RIGHT_COLUMN), entry[0]


def _played_at(tags: dict[str, str]) -> str | None:
    day, time = (re.findall("[0-9]+", tags.get(name, "")) for name in ("EventDate", "EventTime"))
    with suppress(ValueError, OverflowError):
        if len(day) == 3 and len(day[0]) == 4:
            year, month, date, hour, minute = map(int, [*day, *time, "0", "0"][:5])
            return datetime(year, month, date, hour, minute).isoformat()
    return None


def _digest(game: _Game) -> str:
    words = [*game.match.tags.values(), *" ".join(game.lines).split()]
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:20]


def _identity(game: _Game) -> dict[str, Any]:
    """By the site's number for the match, else by the text."""
    match = game.match
    if number := match.tags.get("Match ID"):
        key = f"{match.tags.get('Site', '')}/{number}"
        return {"match_key": key, "id": f"{key}/{game.number}"}
    match.key = match.key or _digest(game)
    return {"match_key": match.key, "id": f"{match.key}/{game.number}/{_digest(game)}"}


def _record(game: _Game) -> Record | Reject:
    if game.fault:
        return Reject(game.position, game.fault)
    if game.number is None:
        return Reject(game.position, f"{excerpt(game.lines[0])} is outside any game")
    if not (game.lines and (players := _PLAYERS.fullmatch(game.lines[0].strip()))):
        return Reject(game.position, "the line after `Game` does not give the players and scores")
    entries = list(_entries(game.lines[1:]))
    moves = [entry for entry in entries if not _RESULT.fullmatch(entry[1])]
    if moves and moves[-1][1].endswith("?"):  # a roll after which the player gave up
        moves.pop()
    start = moves[0][0] if moves else 0
    names, scores = players.groups()[::2], players.groups()[1::2]
    fields: dict[str, Any] = {
        **game.match.tags,
        **_identity(game),
        "match_length": game.match.length,
        "game_no": game.number,
        "played_at": _played_at(game.match.tags),
        "starter": names[start].strip() or None,
        "follower": names[1 - start].strip() or None,
        "starter_score": scores[start],
        "follower_score": scores[1 - start],
        "moves": [text for _, text in moves],
        "seats": [str(column ^ start) for column, _ in moves],
    }
    for column, text in entries:
        if _RESULT.fullmatch(text) and not _NUMBER.match(text):
            verb, points, *_ = text.lower().split()
            cube = 2 ** sum(move.lower().startswith("take") for move in fields["moves"])
            fields["winner"] = str(column ^ start ^ (verb != "wins"))
            # One site writes a code in place of the points when a player leaves.
            is_possible = len(points) < 9 and int(points) <= BACKGAMMON_WIN * cube
            fields["points"] = points if is_possible else None
    return Record(game.position, fields, game.size)


def read_mat(file: DataFile, options: Options) -> Iterator[Chunk]:
    records = probed(file, map(_record, _games(file, options.encoding)), KIND)
    return sparse_chunks(file, records, types=OWN_COLUMNS)


MAT = Format(
    "mat",
    KIND,
    (".mat", ".txt"),
    read_mat,
    sparse=True,
    pooled=True,
    usual_columns=(*USUAL_TAGS, *OWN_COLUMNS),
)
