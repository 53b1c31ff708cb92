"""The cheap part of reading: a column for each tag, and the moves as they were written."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import FAULT, POSITION, Chunk, Options, column_key
from plylake.ingest.readers.chunks import (
    CHUNK_CELLS,
    CHUNK_RECORDS,
    PROBE_RECORDS,
    TOO_WIDE,
    empty_file,
    other_kind,
    too_many_names,
)
from plylake.ingest.readers.pgn.dates import with_played_at
from plylake.ingest.readers.pgn.header import COLOURS, PROGRAM_MARKS, RATINGS, is_program, rating
from plylake.ingest.readers.pgn.movetext import LATE_COLUMNS
from plylake.ingest.readers.pgn.regular import Regular
from plylake.ingest.readers.pgn.split import TAG_NAME, TERMINATOR, whole_games
from plylake.ingest.readers.pgn.units import speeds, unclear_clocks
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
ROSTER = ("Event", "Site", "Date", "Round", "White", "Black", "Result")
PLAYERS_TAGS = (*RATINGS, *PROGRAM_MARKS, "RatingDiff", "FideId", "TimeControl", "Clock", "Berserk")
USUAL_TAGS = (
    *ROSTER,
    *("UTCDate", "UTCTime", "Time", "StartTime", "EndDate", "EndTime", "EventDate"),
    *(colour + name for colour in COLOURS for name in PLAYERS_TAGS),
    *("ECO", "Opening", "Variation", "TimeControl", "Termination", "PlyCount"),
    *("Variant", "SetUp", "FEN", "Link", "GameId", "GameURL", "ChapterURL", "GameStartTime"),
)
NOT_A_GAME = "this text is not a game: it has no tags and no numbered moves"

_TAKEN = {
    column_key(name) for name in (*DERIVED_COLUMNS, *LATE_COLUMNS, "movetext", POSITION, FAULT)
}
_TEXT, _NAME, _VALUE = pl.col("text"), pl.col("name"), pl.col("value")


def _column(name: str, columns: dict[str, str]) -> str:
    """A new name goes in `columns`, by its `column_key`."""
    key = column_key(name)
    return columns.setdefault(key, f"{name}_2" if key in _TAKEN else name)


def _unescaped(values: pl.Series) -> pl.Series:
    if not values.str.contains("\\", literal=True).any():
        return values
    return values.str.replace_all(r'\\(["\\])', "$1")


def _twice(tags: pl.DataFrame) -> pl.DataFrame:
    """The `game` and `name` of the ROSTER's tags that are given with two values."""
    roster = tags.filter(_NAME.is_in(ROSTER)).group_by("game", "name")
    return roster.agg(differ=_VALUE.first() != _VALUE.last()).filter("differ").sort("name")


def _without_placeholders(tags: pl.DataFrame) -> pl.DataFrame:
    """A tag that says nothing gives way to another of its name, as with Edax's two dates."""
    is_vague = _VALUE.str.contains(r"^[?*.]*$") | (_NAME == "Date") & _VALUE.str.ends_with(".0")
    return tags.filter(~(_NAME.is_in(ROSTER) & is_vague & (~is_vague).any().over("game", "name")))


def _tags(lines: pl.DataFrame, columns: dict[str, str]) -> pl.DataFrame:
    """Each tag's `game`, `name` and `value`."""
    halves = _TEXT.str.splitn('"', 2)
    tags = (
        lines.filter("is_tag")
        .with_columns(halves.struct.rename_fields(["name", "value"]).struct.unnest())
        .with_columns(
            _NAME.str.strip_chars("[ \t"),
            _VALUE.str.strip_suffix("]").str.strip_chars_end().str.strip_suffix('"'),
            is_sound=_TEXT.str.contains(rf'^\[\s*{TAG_NAME}\s*".*"\s*\]$'),
        )
    )
    tags = tags.with_columns(_unescaped(tags["value"]))
    names = tags.filter("is_sound")["name"].unique(maintain_order=True)
    spellings = {name: _column(name, columns) for name in names}
    if any(name != column for name, column in spellings.items()):
        tags = tags.with_columns(_NAME.replace(spellings))
    return tags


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
    lines: pl.DataFrame, tags: pl.DataFrame, games: pl.DataFrame, twice: pl.DataFrame
) -> dict[int, str]:
    """Why some games cannot be rows. A later reason here replaces an earlier one."""
    movetext = pl.col("movetext")
    has_moves = movetext.str.contains(r"^(?:\{[^}]*\}\s*)*[0-9]+\.+\s*[^\s0-9]")
    bare = games.filter(pl.col("tags") == 0)
    bare = bare.filter(~has_moves, ~movetext.str.contains(TERMINATOR))
    reasons = dict.fromkeys(bare["game"], NOT_A_GAME)
    for game, name in twice.select("game", "name").iter_rows():
        reasons[game] = f"the game has two different {name} tags"
    for game, text in tags.filter(~pl.col("is_sound")).select("game", "text").iter_rows():
        reasons[game] = f"the tag {excerpt(text)} is cut off or malformed"
    reasons |= dict.fromkeys(games.filter(pl.col("tags") > limits.COLUMNS)["game"], TOO_WIDE)
    reasons |= dict.fromkeys(games.filter(pl.col("size") > limits.RECORD_BYTES)["game"], TOO_LONG)
    damaged = lines.filter(_TEXT.str.contains("\0", literal=True)).select("game", "text")
    return reasons | {game: fault_in(text) or "" for game, text in damaged.iter_rows()}


def with_derived(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds DERIVED_COLUMNS to the tags and `movetext`."""
    return with_played_at(rows).with_columns(
        *(rating(rows, each).alias(f"rating_of_{each.lower()}") for each in COLOURS),
        *(is_program(rows, each).alias(f"{each.lower()}_is_program") for each in COLOURS),
        speed_class=speeds(rows),
    )


def _rows(columns: dict[str, pl.Series], movetext: pl.Series) -> pl.DataFrame:
    return with_derived(pl.DataFrame(columns).with_columns(movetext=movetext.fill_null("")))


def _chunk(
    games: pl.DataFrame, tags: pl.DataFrame, reasons: dict[int, str], on_lines: bool
) -> Chunk:
    is_refused = pl.col("game").is_in(list(reasons))
    refused = games.filter(is_refused).select(POSITION, "game").iter_rows()
    rejects = [Reject(position, reasons[game]) for position, game in refused]
    games = games.filter(~is_refused)
    tags = tags.select("game", "name", _VALUE.replace("", None))
    tags = tags.join(games, "game", "semi", maintain_order="left")
    columns = {POSITION: games[POSITION]}
    for (name,), tag in tags.partition_by("name", as_dict=True).items():
        if tag["game"].equals(games["game"]):
            columns[name] = tag["value"]
            continue
        places = games["game"].search_sorted(tag["game"])
        columns[name] = games["movetext"].clear(len(games)).scatter(places, tag["value"])
    return Chunk(_rows(columns, games["movetext"]), rejects, on_lines=on_lines)


class _Reader:
    """What one run of a file's games leaves to the next."""

    def __init__(self, file: DataFile) -> None:
        self._file, self._last, self._last_line = file, 0, 0
        self._columns = {column_key(name): name for name in USUAL_TAGS}

    def _positions(self, lines: pl.Series) -> pl.Series:
        """Games that begin on one line still need a position each."""
        place = pl.int_range(1, len(lines) + 1, eager=True)
        positions = (lines - place).clip(self._last).cum_max() + place
        self._last = positions[-1] if len(lines) else self._last
        return positions

    def _begins_a_line(self, first: int, last: int) -> bool:
        before, self._last_line = self._last_line, last
        return first > before

    def _sliced(self, games: pl.DataFrame) -> Iterator[pl.DataFrame]:
        return games.iter_slices(min(CHUNK_RECORDS, CHUNK_CELLS // len(self._columns)))

    def _regular(self, games: Regular) -> Iterator[Chunk]:
        on_lines = self._begins_a_line(int(games.lines[0]), games.last_line)
        columns = {POSITION: self._positions(pl.Series(games.lines[:-1]))}
        for name, values in games.tags.items():
            columns[_column(name, self._columns)] = _unescaped(values)
        for rows in self._sliced(_rows(columns, games.movetext)):
            yield Chunk(rows, [], on_lines=on_lines)

    def _line_by_line(self, lines: pl.DataFrame) -> Iterator[Chunk]:
        tags, games = _tags(lines, self._columns), _games(lines)
        shares_a_line = (pl.col("line").diff() == 0) & (pl.col("game").diff() > 0)
        on_lines = self._begins_a_line(lines["line"][0], lines["line"][-1])
        on_lines &= not lines.select(shares_a_line.any()).item()
        games = games.with_columns(self._positions(games[POSITION]))
        if len(twice := _twice(tags)):
            twice = _twice(tags := _without_placeholders(tags))
        reasons = _refusals(lines, tags, games, twice)
        if len(self._columns) > limits.COLUMNS:
            kept = tags.filter(~pl.col("game").is_in(list(reasons)))
            names = {*USUAL_TAGS, *kept["name"].unique()}
            if len(names) > limits.COLUMNS:
                raise too_many_names(self._file, self._last)
            self._columns = {key: name for key, name in self._columns.items() if name in names}
        for part in self._sliced(games):
            yield _chunk(part, tags, reasons, on_lines)

    def chunks(self, encoding: str | None) -> Iterator[Chunk]:
        for games in whole_games(self._file, encoding):
            if isinstance(games, Regular):
                yield from self._regular(games)
            else:
                yield from self._line_by_line(games)


def _with_a_word_on_clocks(file: DataFile, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    for chunk in chunks:
        if unclear := unclear_clocks(chunk.rows):
            log.warning(
                "%s, %d: a clock such as 1:30 could be hours and minutes or minutes and seconds, "
                "so such clocks are left out. Give the games a TimeControl tag.",
                file.name,
                unclear[0],
            )
        yield chunk
        if unclear:
            yield from chunks


def read_pgn(file: DataFile, options: Options) -> Iterator[Chunk]:
    chunks = _with_a_word_on_clocks(file, read_ahead(_Reader(file).chunks(options.encoding)))
    rejects: list[Reject] = []
    for chunk in chunks:
        rejects += chunk.rejects
        if len(chunk.rows):
            yield replace(chunk, rejects=rejects)
            yield from chunks
            return
        if len(rejects) >= PROBE_RECORDS:
            break
    raise other_kind(file, KIND, rejects[0]) if rejects else empty_file(file)
