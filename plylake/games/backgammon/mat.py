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
from typing import Any

import polars as pl

from plylake.games.backgammon.notation import FILLER_PATTERN, WORD_PATTERN
from plylake.games.backgammon.rules import BACKGAMMON, BACKGAMMON_WIN
from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import Record, probed, sparse_chunks
from plylake.ingest.text import TOO_LONG, excerpt, lines
from plylake.rules.records import Reject
from plylake.rules.replay import Steps, replay

KIND = "a backgammon match in Jellyfish text"
USUAL_TAGS = ("Site", "Event", "Variation", "Crawford", "ClockType")
OWN_COLUMNS = {
    **dict.fromkeys(("id", "match_key", "match_length", "game_no", "played_at"), pl.String),
    **dict.fromkeys(("starter", "follower", "starter_score", "follower_score"), pl.String),
    **dict.fromkeys(("starter_rating", "follower_rating", "winner", "points"), pl.String),
    **dict.fromkeys(("moves", "seats"), pl.List(pl.String)),
}
RIGHT_COLUMN = 20  # characters: a line's first entry is the second player's from here on

_TAG = re.compile(r'\s*;\s*\[([^"\]]{1,40}?) +"(.*)"\]\s*')
_LENGTH = re.compile(r"\s*([0-9]{1,4})[ -]point match\s*", re.IGNORECASE)
_GAME = re.compile(r"\s*Game\s+([0-9]{1,6})\s*", re.IGNORECASE)
_PLAYERS = re.compile(r"(.{0,200}?): {0,9}([0-9]{1,6})\s(.{0,200}?): {0,9}([0-9]{1,6})")
_RATED = re.compile(r"(.*?)(?:, ?([0-9]{3,4}(?:\.[0-9]+)?)(?:/[0-9]+)?)?")  # as on GamesGrid
_NUMBER = re.compile(r"\s*[0-9]{1,4}\)")
_RESIGNS = r"resign(?:s|ed)?(?: \w+)*"
_ENTRY = re.compile(
    rf"[1-6]{{2}}:\s*\?+|(?i:{_RESIGNS}|(?:beaver|raccoon)s?\s*=>\s*[0-9]+)|{WORD_PATTERN}"
)
_RESULT = re.compile(rf"{FILLER_PATTERN}|(?i:{_RESIGNS})")
_DATE = re.compile(r"([0-9]{4})\D+([0-9]{1,2}|\?+)\D([0-9]{1,2}|\?+)")
_TIME = re.compile(r"([0-9]{1,2})[.:h]([0-9]{2})(?:[.:][0-9]{2})?(.*)")
_SET_UP = re.compile(r"; ?set pos=|illegal play ?\(", re.IGNORECASE)
SET_UP = "the game goes on from a position that was set up, or that an illegal play left"

Entry = tuple[int, str]  # a column, and what is written in it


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
        elif game and _SET_UP.search(text):
            game.add(text, SET_UP)
        elif fault or text.strip()[:1] not in ("", ";", "#"):
            game = game or _Game(match, position, None)
            game.add(text, fault)
    if game:
        yield game


def _entries(body: list[str]) -> Iterator[Entry]:
    """Each turn, cube action and result, with its column."""
    for line in body:
        number = _NUMBER.match(line)
        for place, entry in enumerate(_ENTRY.finditer(line, number.end() if number else 0)):
            yield int(place > 0 or entry.start() >= RIGHT_COLUMN), entry[0]


def _without_redoubles(moves: list[Entry]) -> tuple[list[Entry], int]:
    """And the cube's value. A beaver leaves the cube where a take would, so it is kept as one."""
    kept, offers, cube = [], 0, 1
    for column, text in moves:
        word = text.lower()
        if word.startswith(("double", "beaver", "raccoon")):
            offers += 1
            if offers <= 2:
                kept.append((column, text if offers == 1 else "take"))
            continue
        if offers < 2 or not word.startswith(("take", "drop")):
            kept.append((column, text))
        cube <<= offers - word.startswith("drop") if offers else 0
        offers = 0
    return kept, cube


def _ends_unplayed(moves: list[Entry]) -> bool:
    """Whether the last roll has no play because the player gave up, though one was legal."""
    if moves and moves[-1][1].endswith(":"):
        with suppress(ValueError):
            codes = [BACKGAMMON.parse_move(text) for _, text in moves]
            return bool(replay(BACKGAMMON, Steps.of_lists([codes])).faults)
    return bool(moves) and moves[-1][1].endswith("?")


def _played_at(tags: dict[str, str]) -> str | None:
    """A partial date is its first day. One in another order stays as it is, for the mapping."""
    day = (tags.get("EventDate") or tags.get("Date", "")).strip()
    if parts := _DATE.match(day):
        year, month, date = (int(each.strip("?") or 0) for each in parts.groups())
        day = f"{year}-{month or 1:02}-{date or 1:02}" if year else ""
    if not re.search("[0-9]{4}", day):
        return None
    time = _TIME.fullmatch(tags.get("EventTime", "").strip())
    return f"{day} {int(time[1]):02}:{time[2]}:00{time[3]}" if time else day


def _player(role: str, written: str, score: str) -> dict[str, str | None]:
    rated = _RATED.fullmatch(written.strip())
    assert rated
    return {role: rated[1] or None, f"{role}_rating": rated[2], f"{role}_score": score}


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
    moves, cube = _without_redoubles([each for each in entries if not _RESULT.fullmatch(each[1])])
    if _ends_unplayed(moves):
        moves.pop()
    start = moves[0][0] if moves else 0
    names, scores = players.groups()[::2], players.groups()[1::2]
    fields: dict[str, Any] = {
        **game.match.tags,
        **_identity(game),
        "match_length": game.match.length,
        "game_no": game.number,
        "played_at": _played_at(game.match.tags),
        **_player("starter", names[start], scores[start]),
        **_player("follower", names[1 - start], scores[1 - start]),
        "moves": [text for _, text in moves],
        "seats": [str(column ^ start) for column, _ in moves],
    }
    for column, text in entries:
        if text.lower().startswith("resign"):
            fields.setdefault("winner", str(column ^ start ^ 1))
        elif _RESULT.fullmatch(text) and not _NUMBER.match(text):
            verb, points, *_ = text.lower().split()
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
