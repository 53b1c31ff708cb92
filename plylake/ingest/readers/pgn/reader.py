"""The cheap part of reading: a column for each tag, and the moves as they were written."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import FAULT, POSITION, Chunk, Format, Options, column_key
from plylake.ingest.readers.chunks import (
    CHUNK_CELLS,
    CHUNK_RECORDS,
    PROBE_RECORDS,
    TOO_WIDE,
    empty_file,
    other_kind,
    too_many_names,
)
from plylake.ingest.readers.pgn.clocks import speeds, unclear_clocks
from plylake.ingest.readers.pgn.header import ROSTER, USUAL_TAGS, with_players_and_time
from plylake.ingest.readers.pgn.movetext import LATE_COLUMNS, finish
from plylake.ingest.readers.pgn.regular import Regular
from plylake.ingest.readers.pgn.split import TAG_NAME, TERMINATOR, whole_games
from plylake.ingest.text import TOO_LONG, excerpt, fault_in
from plylake.rules.records import Reject
from plylake.support import notices
from plylake.support.parallel import read_ahead

log = notices.logger(__name__)

KIND = "a PGN file"
DERIVED_COLUMNS = (
    *("played_at", "date_precision", "speed_class"),
    *("rating_of_white", "rating_of_black", "white_is_program", "black_is_program"),
)
NOT_A_GAME = "this text is not a game: it has no tags and no numbered moves"

_TAKEN = {
    column_key(name) for name in (*DERIVED_COLUMNS, *LATE_COLUMNS, "movetext", POSITION, FAULT)
}
_OPENING = re.compile(rf"\[\s*({TAG_NAME})\s*")
_TEXT, _NAME, _VALUE = pl.col("text"), pl.col("name"), pl.col("value")


def _column(name: str, columns: dict[str, str]) -> str:
    """A new name goes in `columns`, by its `column_key`."""
    key = column_key(name)
    return columns.setdefault(key, f"{name}_2" if key in _TAKEN else name)


def _unescaped(values: pl.Series) -> pl.Series:
    has_escapes = values.str.contains("\\", literal=True).any()
    return values.str.replace_all(r'\\(["\\])', "$1") if has_escapes else values


def _twice(tags: pl.DataFrame) -> tuple[pl.DataFrame, list[tuple[int, str]]]:
    """The tags that count, and the game and name of those of the ROSTER that have two values."""
    if not tags.select(pl.struct("game", "name").is_duplicated().any()).item():
        return tags, []
    in_roster, keys = _NAME.is_in(ROSTER), ("game", "name")
    differs = in_roster & (_VALUE.first() != _VALUE.last()).over(keys)
    # A tag that says nothing gives way to another of its name, as with Edax's two dates.
    is_vague = _VALUE.str.contains(r"^[?*.]*$") | (_NAME == "Date") & _VALUE.str.ends_with(".0")
    if tags.select(differs.any()).item():
        tags = tags.remove(in_roster & is_vague & (~is_vague).any().over(keys))
    return tags, tags.filter(differs).select(keys).rows()


def _tags(lines: pl.DataFrame, columns: dict[str, str]) -> pl.DataFrame:
    """Each tag's `game`, `text`, `name` and `value`. A malformed one has no name."""
    halves = _TEXT.str.splitn('"', 2).struct.rename_fields(["name", "value"]).struct.unnest()
    tags = lines.select("game", "text", halves)
    openings = filter(None, map(_OPENING.fullmatch, tags["name"].unique(maintain_order=True)))
    spellings = {each[0]: _column(each[1], columns) for each in openings}
    name = _NAME.replace_strict(spellings, default=None, return_dtype=pl.String)
    closed = tags["value"].str.replace(r'"\s+\]$', '"]')
    value = _unescaped(closed.str.strip_suffix('"]'))
    return tags.with_columns(pl.when(closed.str.ends_with('"]')).then(name), value)


def _games(lines: pl.DataFrame) -> pl.DataFrame:
    sizes = lines.group_by("game", maintain_order=True).agg(
        pl.col("line").first().alias(POSITION),
        size=_TEXT.str.len_bytes().sum(),
        tags=pl.col("is_tag").sum(),
    )
    moves = lines.filter(~pl.col("is_tag")).select("game", movetext=_TEXT)
    if moves["game"].n_unique() < len(moves):
        moves = moves.group_by("game").agg(pl.col("movetext").str.join("\n"))
    games = sizes.join(moves, "game", "left", maintain_order="left")
    is_remark = pl.col("movetext").str.contains(r"^(?:\{[^}\x00]*\}\s*)+$")
    return games.filter((pl.col("tags") > 0) | ~is_remark)


def _refusals(
    lines: pl.DataFrame, tags: pl.DataFrame, games: pl.DataFrame, twice: list[tuple[int, str]]
) -> dict[int, str]:
    """Why some games cannot be rows. A later reason here replaces an earlier one."""
    movetext = pl.col("movetext")
    has_moves = movetext.str.contains(r"^(?:\{[^}]*\}\s*)*[0-9]+\.+\s*[^\s0-9]")
    bare = games.filter(pl.col("tags") == 0)
    bare = bare.filter(~has_moves, ~movetext.str.contains(TERMINATOR))
    reasons = dict.fromkeys(bare["game"], NOT_A_GAME)
    reasons |= {game: f"the game has two different {name} tags" for game, name in sorted(twice)}
    for game, text in tags.filter(_NAME.is_null()).select("game", "text").iter_rows():
        reasons[game] = f"the tag {excerpt(text)} is cut off or malformed"
    reasons |= dict.fromkeys(games.filter(pl.col("size") > limits.RECORD_BYTES)["game"], TOO_LONG)
    damaged = lines.filter(_TEXT.str.contains("\0", literal=True)).select("game", "text")
    return reasons | {game: fault_in(text) or "" for game, text in damaged.iter_rows()}


def with_derived(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds DERIVED_COLUMNS to the tags and `movetext`."""
    return with_players_and_time(rows).with_columns(speed_class=speeds(rows))


def _pivoted(games: pl.DataFrame, tags: pl.DataFrame) -> pl.DataFrame:
    """The games, with a column for each of their tags."""
    tags = tags.select("game", "name", _VALUE.replace("", None))
    tags = tags.join(games, "game", "semi", maintain_order="left")
    columns = {POSITION: games[POSITION]}
    for (name,), tag in tags.partition_by("name", as_dict=True).items():
        values, places = tag["value"], games["game"].search_sorted(tag["game"])
        is_in_all = tag["game"].equals(games["game"])
        columns[name] = values if is_in_all else values.clear(len(games)).scatter(places, values)
    return pl.DataFrame(columns | {"movetext": games["movetext"]})


class _Reader:
    """What one run of a file's games leaves to the next."""

    def __init__(self, file: DataFile) -> None:
        self._file, self._last, self._last_line = file, 0, 0
        self._columns = {column_key(name): name for name in USUAL_TAGS}

    def _positions(self, lines: np.ndarray) -> pl.Series:
        """Games that begin on one line still need a position each."""
        place = np.arange(1, len(lines) + 1)
        positions = np.maximum.accumulate(np.maximum(lines - place, self._last)) + place
        self._last = int(positions[-1]) if len(lines) else self._last
        return pl.Series(POSITION, positions)

    def _begins_a_line(self, first: int, last: int) -> bool:
        before, self._last_line = self._last_line, last
        return first > before

    def _sliced(self, games: pl.DataFrame) -> Iterator[pl.DataFrame]:
        if len(self._columns) > limits.COLUMNS:
            raise too_many_names(self._file, self._last)
        if games["movetext"].has_nulls():
            games = games.with_columns(pl.col("movetext").fill_null(""))
        return games.iter_slices(min(CHUNK_RECORDS, CHUNK_CELLS // len(self._columns)))

    def _regular(self, games: Regular) -> Iterator[Chunk]:
        on_lines = self._begins_a_line(int(games.lines[0]), games.last_line)
        columns = {POSITION: self._positions(games.lines[:-1])}
        for name, values in games.tags.items():
            columns[_column(name, self._columns)] = (
                _unescaped(values) if games.has_escapes else values
            )
        for rows in self._sliced(pl.DataFrame(columns | {"movetext": games.movetext})):
            yield Chunk(with_derived(rows), on_lines=on_lines)

    def _line_by_line(self, lines: pl.DataFrame) -> Iterator[Chunk]:
        games, game = _games(lines), pl.col("game")
        games = games.with_columns(self._positions(games[POSITION].to_numpy()))
        wide = games.filter(pl.col("tags") > limits.COLUMNS)["game"].to_list()
        tags, twice = _twice(_tags(lines.filter("is_tag", ~game.is_in(wide)), self._columns))
        reasons = dict.fromkeys(wide, TOO_WIDE) | _refusals(lines, tags, games, twice)
        shares_a_line = ((lines["line"].diff() == 0) & (lines["game"].diff() > 0)).any()
        on_lines = self._begins_a_line(lines["line"][0], lines["line"][-1]) and not shares_a_line
        for part in self._sliced(games):
            is_refused = game.is_in(list(reasons))
            refused = part.filter(is_refused).select(POSITION, game).iter_rows()
            rejects = [Reject(position, reasons[each]) for position, each in refused]
            rows = _pivoted(part.remove(is_refused), tags)
            yield Chunk(with_derived(rows), rejects, on_lines=on_lines)

    def chunks(self, encoding: str | None) -> Iterator[Chunk]:
        for games in read_ahead(whole_games(self._file, encoding)):
            if isinstance(games, Regular):
                yield from self._regular(games)
            else:
                yield from self._line_by_line(games)


def read_pgn(file: DataFile, options: Options) -> Iterator[Chunk]:
    rejects: list[Reject] = []  # that come before the first game
    has_games, unclear = False, list[int]()
    for chunk in _Reader(file).chunks(options.encoding):
        if not unclear and (unclear := unclear_clocks(chunk.rows)):
            log.warning(
                "%s, %d: a clock such as 1:30 could be hours and minutes or minutes and seconds, "
                "so such clocks are left out. Give the games a TimeControl tag.",
                file.name,
                unclear[0],
            )
        rejects += chunk.rejects
        if has_games := has_games or len(chunk.rows) > 0:
            yield replace(chunk, rejects=rejects)
            rejects = []
        elif len(rejects) >= PROBE_RECORDS:
            break
    if not has_games:
        raise other_kind(file, KIND, rejects[0]) if rejects else empty_file(file)


PGN = Format(
    "pgn",
    KIND,
    (".pgn",),
    read_pgn,
    sparse=True,
    usual_columns=(*USUAL_TAGS, *DERIVED_COLUMNS, "movetext"),
    derived_columns=DERIVED_COLUMNS,
    resumable=True,
    finish=finish,
    late_columns=LATE_COLUMNS,
)
