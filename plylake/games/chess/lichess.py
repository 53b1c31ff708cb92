"""Lichess's exports: PGN, or its API's JSON, which is given the columns of the same game in PGN."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.times import parse_times
from plylake.ingest.readers.base import POSITION, Chunk, Options
from plylake.ingest.readers.chunks import Record, other_kind, sparse_chunks
from plylake.ingest.readers.json import JSONL
from plylake.ingest.readers.pgn.header import COLOURS
from plylake.ingest.readers.pgn.reader import PGN, with_derived
from plylake.ingest.text import pieces
from plylake.rules.records import Reject

KIND = "a Lichess export"
NOT_A_GAME = "the record is not a game as Lichess's API gives it"

_NESTED = ("players", "clock", "clocks", "analysis", "opening", "import")
# A key in quotes, before any PGN tag. Other lines above it are the JSON reader's to reject.
_OPENS_AS_JSON = re.compile(r'[^[{]*(?:\[\s*)?\{\s*"\w+"\s*:')
_WINS = {"white": "1-0", "black": "0-1"}
# With no winner. Time can run out for a player whose opponent could never mate.
_DRAWN = ("draw", "stalemate", "timeout", "outoftime", "insufficientMaterialClaim")
_TERMINATIONS = {
    **dict.fromkeys(("created", "started"), "Unterminated"),
    **dict.fromkeys(("aborted", "noStart"), "Abandoned"),
    **dict.fromkeys(("timeout", "outoftime"), "Time forfeit"),
    **dict.fromkeys(("resign", "draw", "stalemate", "mate", "variantEnd"), "Normal"),
    "insufficientMaterialClaim": "Insufficient material",
    "cheat": "Rules infraction",
}

Game = dict[str, Any]


def _player(colour: str, player: Game) -> Game:
    user = player.get("user") or {}
    name = user.get("name") or user.get("id") or player.get("userId") or player.get("name")
    level = player.get("aiLevel")
    return {
        colour: f"lichess AI level {level}" if level else name or "Anonymous",
        f"{colour}Elo": player.get("rating"),
        f"{colour}RatingDiff": player.get("ratingDiff"),
        f"{colour}Title": user.get("title"),
        f"{colour}Berserk": player.get("berserk") and "true",
    }


def _time_control(game: Game) -> str:
    if clock := game.get("clock"):
        return f"{clock['initial']}+{clock['increment']}"
    days = game.get("daysPerTurn")
    return f"{days} day{'s' * (days != '1')} per move" if days else "-"


def _event(game: Game) -> str:
    kind = "game"
    if game.get("tournament") or game.get("arenaTour"):
        kind = "tournament"
    elif game.get("swiss") or game.get("swissTour"):
        kind = "swiss"
    return f"{'Rated' if game.get('rated') == 'true' else 'Casual'} {game.get('perf', '')} {kind}"


def _evaluation(value: Game) -> str:
    if "mate" in value:
        return f"[%eval #{value['mate']:d}]"
    return f"[%eval {value['eval'] / 100:.2f}]" if "eval" in value else ""


def _movetext(game: Game, result: str) -> str:
    if "moves" not in game and "pgn" in game:
        return str(game["pgn"]).strip().rpartition('"]\n')[2].strip()
    moves = game.get("moves", "").split()
    clocks = [f"[%clkc {clock:d}]" for clock in game.get("clocks", [])]
    values = list(map(_evaluation, game.get("analysis", [])))
    # A game that is lost on time or resigned has one more clock than moves.
    plies = islice(zip_longest(moves, clocks, values, fillvalue=""), len(moves))
    return "".join(f"{move} {{{clock}{value}}} " for move, clock, value in plies) + result


def _tags(game: Game) -> Game:
    begun = game["createdAt"]
    status, opening = game.get("status"), game.get("opening", {})
    result = _WINS.get(game.get("winner", ""), "1/2-1/2" if status in _DRAWN else "*")
    tags = {
        "Event": _event(game),
        "Site": f"https://lichess.org/{game['id']}",
        "Date": game.get("import", {}).get("date"),
        "UTCDate": f"{begun:%Y.%m.%d}",
        "UTCTime": f"{begun:%H:%M:%S}",
        "Result": result,
        "Variant": game.get("variant"),
        "FEN": game.get("initialFen"),
        "TimeControl": _time_control(game),
        "ECO": opening.get("eco"),
        "Opening": opening.get("name"),
        "Termination": _TERMINATIONS.get(status or ""),
        "movetext": _movetext(game, result),
    }
    for colour in COLOURS:
        tags |= _player(colour, game["players"][colour.lower()])
    return tags


def _record(row: Game) -> Record | Reject:
    try:
        game = {
            key: json.loads(cell) if key in _NESTED else cell
            for key, cell in row.items()
            if cell is not None
        }
        tags = {name: None if each is None else str(each) for name, each in _tags(game).items()}
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return Reject(row[POSITION], NOT_A_GAME)
    return Record(row[POSITION], tags, size=0)


def read_lichess(file: DataFile, options: Options) -> Iterator[Chunk]:
    if not _OPENS_AS_JSON.match(next(pieces(file, options.encoding))[:1000]):
        yield from PGN.read(file, options)
        return
    for number, chunk in enumerate(JSONL.read(file, options)):
        rows = chunk.rows
        if "createdAt" in rows:
            rows = rows.with_columns(createdAt=parse_times(rows["createdAt"], None, None))
        records = map(_record, rows.iter_rows(named=True))
        for games in sparse_chunks(file, records, types={"movetext": str}):
            if number == 0 and games.rejects and games.rows.is_empty():
                raise other_kind(file, KIND, games.rejects[0])
            rejects = sorted([*chunk.rejects, *games.rejects], key=lambda each: each.position)
            yield replace(chunk, rows=with_derived(games.rows), rejects=rejects)


LICHESS = replace(
    PGN, name="lichess", kind=KIND, suffixes=(".pgn", ".ndjson", ".jsonl"), read=read_lichess
)
