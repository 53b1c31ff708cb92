"""Bring each game's rows together from all the files, and check that they are one game.

The rows wait in DuckDB, which spills to a temporary folder when they outgrow memory.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol

import duckdb
import polars as pl
import polars.selectors as cs

from plylake.ingest.mapping.records import CONTENT, ORDER, as_modes
from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.pieces import Part, faulty, left_out
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.rules.records import MODE, TAG, GameRecords
from plylake.warehouse.redaction import ERASED

MEMORY = "500MB"
ROWS_AT_ONCE = {"game": 10_000, "seat": 200_000, "move": 500_000}

SMALLEST_TIME = 10**8  # as a number of seconds

ID, LOG = "source_game_id", "log_id"
IS_READ = "is_read"  # in this run, and counted with its game. Not so a kept row or an unread line
BAD_ROW = "its game has a bad row in a log that was read earlier"

LONGEST_GAME = timedelta(days=30)
PAUSE = timedelta(hours=6)  # between two games, unless they took a tenth as long

_SHARE = ["game", LOG]
_GOES_ON = pl.col("game") == pl.col("game").shift()
_WORDS = r"^\p{L}(\p{Ll}{2,}|\p{Lu}{2,})[0-9]*$| "  # in other names, case may part two accounts

_FAR_APART = "the game's rows are dated over a month apart: add to `id` if they are two games"
_AGAIN = "its `ply` starts again: add to `id` if these are two games"
_STRANGERS = "its players all change part-way: add to `id` if these are two games, or map `ply`"
_PAUSED = "its moves stop for hours and go on: add to `id` if these are two games, or map `ply`"
_DECIDED = "it has winners and losers in two places: add to `id` for two games, or map `team`"
_TWICE = "a player has two rows in this game: add to `id`, or map `seat` for self-play"


class Assembling(Protocol):
    """`Assembler`, which a file that is only read goes without."""

    def kept(self, read: pl.DataFrame, like: pl.DataFrame) -> Iterable[pl.DataFrame]: ...

    def sort_out(self, rows: pl.DataFrame) -> pl.DataFrame: ...


def _games_with(rows: pl.DataFrame, sign: pl.Expr) -> pl.DataFrame:
    """A cheap sign spares most games the dear test."""
    return rows.join(rows.filter(sign), "game", "semi", maintain_order="left")


def _has_a_player_twice(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    name, results = pl.col("name"), [key for key in ("score", "place") if getattr(mapping, key)]
    rows = rows.drop_nulls("name").filter(
        pl.struct("game", name.str.to_lowercase()).is_duplicated()
    )
    is_a_word = name.str.contains(_WORDS) if mapping.ignore_case is None else mapping.ignore_case
    name = pl.when(is_a_word).then(name.str.to_lowercase()).otherwise(name)
    if mapping.agent:
        name += pl.col("is_agent").fill_null(False).cast(pl.String)
    twice = pl.len().over("game", name) > 1
    if mapping.team:  # a bot may play itself, or be its own teammate, but then with one result
        twice = pl.struct(name, *results).n_unique().over("game", name, "team") > 1
    return rows.filter(twice)["game"]


def _is_far_apart(rows: pl.DataFrame) -> pl.Series:
    spans = rows.group_by("game").agg(span=pl.max("played_at") - pl.min("played_at"))
    return spans.filter(pl.col("span") > LONGEST_GAME)["game"]


def _is_decided_twice(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    """A run is some of a game's rows that follow each other in their log."""
    best = pl.col("score" if mapping.score else "place") == 1
    is_decided = best.any() & ~best.all()
    if mapping.place:
        is_decided &= ~(pl.max("place") > pl.len())
    rows = _games_with(rows, _GOES_ON & (pl.col(POSITION).diff() != 1))
    is_break = (pl.col(POSITION).diff().over(_SHARE) > 1).fill_null(False)
    runs = rows.group_by(*_SHARE, run=is_break.cum_sum()).agg(is_decided=is_decided)
    return runs.filter(pl.all("is_decided").over(_SHARE), pl.len().over(_SHARE) > 1)["game"]


def _starts_again(rows: pl.DataFrame) -> pl.Series:
    ply = pl.col(ORDER)
    falls = (ply < ply.shift()).fill_null(False)
    restarts = (ply == ply.first()) & ply.shift(-1).is_between(ply, ply.shift(), "right")
    movers = pl.col("name").filter(falls.cum_sum() == 0).n_unique()
    is_again = falls.any() & (restarts.fill_null(False) | ~falls).all() & (movers > 1)
    shares = _games_with(rows, _GOES_ON & falls).group_by(_SHARE)
    return shares.agg(is_two=is_again).filter("is_two")["game"]


def _changes_hands(rows: pl.DataFrame) -> pl.Series:
    """Whether some players take turns, and then only others do."""
    movers = rows.drop_nulls("name").group_by(*_SHARE, "name")
    spans = movers.agg(first=pl.min(POSITION), last=pl.max(POSITION), size=pl.len())
    is_break = (pl.col("first") > pl.col("last").cum_max().shift()).over(_SHARE).fill_null(False)
    spans = spans.sort(*_SHARE, "first").with_columns(run=is_break.cum_sum())
    runs = spans.group_by(*_SHARE, "run").agg(is_round=(pl.len() > 1) & (pl.max("size") > 1))
    return runs.filter("is_round").filter(pl.len().over(_SHARE) > 1)["game"]


def _pauses(rows: pl.DataFrame) -> pl.Series:
    """Whether the moves come in sittings that are far apart, for their length."""
    time = pl.col("played_at")
    is_break = (time.diff().abs() > PAUSE) & _GOES_ON
    timed = rows.drop_nulls("played_at").with_columns(run=is_break.fill_null(False).cum_sum())
    runs = timed.group_by(*_SHARE, "run").agg(first=time.min(), last=time.max(), size=pl.len())
    length, first = pl.col("last") - pl.col("first"), pl.col("first")
    # A move or two a day is a game by post, and so are days that have no time of day.
    is_two = (pl.len() > 1) & (pl.min("size") > 2) & (length.min() > timedelta())
    is_two &= first.max() - pl.col("last").min() > 10 * length.max()
    return runs.group_by(_SHARE).agg(is_two=is_two).filter("is_two")["game"]


def _reused_id_faults(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    """Where the rows that one log has under an id show a sign of being two games.

    They are in order, with the columns of their move or seat, and `game`, `log_id` and POSITION.
    Each of the tests above gives the games that show its sign.
    """
    games = {}
    if mapping.per == "seat":
        if not mapping.seat:
            games[_TWICE] = _has_a_player_twice(mapping, rows)
        if "played_at" in rows:
            games[_FAR_APART] = _is_far_apart(rows)
        if (mapping.score or mapping.place) and not mapping.team:
            games[_DECIDED] = _is_decided_twice(mapping, rows)
    elif mapping.ply:
        if mapping.player:
            games[_AGAIN] = _starts_again(rows)
    else:  # rules that know whose turn it is would not replay two games as one
        if mapping.player and not (mapping.has_rules and mapping.seat):
            games[_STRANGERS] = _changes_hands(rows)
        if "played_at" in rows and not mapping.has_rules:
            games[_PAUSED] = _pauses(rows)
    faults = {game: fault for fault, found in reversed(games.items()) for game in found}
    return rows["game"].replace_strict(faults, default=None, return_dtype=pl.String).cast(pl.String)


def _nested(records: GameRecords) -> pl.DataFrame:
    """One row a record, with its seats and its moves as lists."""
    rows = records.games.with_columns(row=pl.int_range(pl.len()))
    for name, part in (("seats", records.seats), ("moves", records.moves)):
        if part is not None:
            lists = part.group_by("row").agg(pl.struct(pl.all(), listed=pl.lit(True)).alias(name))
            rows = rows.join(lists, "row", "left", maintain_order="left")
    return rows


def _unnested(rows: pl.DataFrame, name: str) -> pl.DataFrame | None:
    if name not in rows:
        return None
    items = rows.select(pl.col("game").alias("row"), name).explode(name).drop_nulls(name)
    return items.unnest(name).drop("listed")


def _sorted(waiting: duckdb.DuckDBPyConnection, mapping: Mapping) -> Iterator[pl.DataFrame]:
    """Batches of whole games. `game` is the same for a game's rows."""
    names = [name for name in waiting.table("records").columns if name.startswith(ORDER + ".")]
    key = "row" if mapping.per == "game" else "source_game_id"
    firsts = "".join(f'arg_min("{name}", row) as key_{n}, ' for n, name in enumerate(names))
    keys = "".join(f"key_{n} nulls last, " for n in range(len(names)))
    query = f"""
        select records.*, game from records
        join (select {key} as id, {firsts} min(row) as game from records group by {key})
            on {key} is not distinct from id
        order by {keys} game, records.row
    """
    held = None
    for batch in waiting.sql(query).to_arrow_reader(ROWS_AT_ONCE[mapping.per]):
        rows = pl.DataFrame(batch).drop(names)
        rows = rows if held is None else pl.concat([held, rows])
        is_last = pl.col("game") == pl.col("game").last()
        held = rows.filter(is_last)
        yield rows.filter(~is_last)
    if held is not None:
        yield held


def own_fields(mapping: Mapping, rows: pl.DataFrame) -> pl.DataFrame:
    """The columns of the move or the seat that each row is."""
    return rows["moves" if mapping.per == "move" else "seats"].list.first().struct.unnest()


def _is_a_copy(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    """The row must say which seat or move it is, since a player may do one thing twice."""
    says_which = pl.lit(False)
    if mapping.per == "seat":
        says_which = pl.col("name").is_not_null()
    elif mapping.ply:  # a time does not, since several moves can share one
        says_which = pl.col(ORDER) < SMALLEST_TIME
    is_repeat = says_which & ~pl.struct("game", CONTENT).is_first_distinct()
    return rows.select(is_repeat.fill_null(False)).to_series()


def _checked(mapping: Mapping, rows: pl.DataFrame) -> pl.DataFrame:
    """Without copies, and with each game's fault on all its rows."""
    flat = own_fields(mapping, rows).hstack(
        rows.select("game", LOG, POSITION, CONTENT, cs.matches("^played_at$"))
    )
    is_new = ~_is_a_copy(mapping, flat)
    rows, faults = rows.filter(is_new).drop(CONTENT), []
    if rows[FAULT].count():
        other = pl.format("its game has a bad row, at {} in {}", POSITION, FILE).fill_null(BAD_ROW)
        faults.append(other.filter(pl.col(FAULT).is_not_null()).first().over("game"))
    agreed = {key: pl.col(key) for key in ("winner", "winning_seat", "setup") if key in rows}
    if mapping.mode:  # a kept row may have it as a plain tag, or with a name erased from it
        rows, mode = rows.with_columns(as_modes(rows[TAG + MODE])), pl.col(TAG + MODE)
        agreed[MODE] = pl.when(~mode.str.contains(ERASED, literal=True)).then(mode)
    for key, stated in agreed.items():
        differ = stated.drop_nulls().n_unique().over("game") > 1
        faults.append(pl.when(differ).then(pl.lit(f"the game's rows differ in `{key}`")))
    return rows.with_columns(
        pl.coalesce(FAULT, *faults, _reused_id_faults(mapping, flat.filter(is_new)))
    )


def _games(mapping: Mapping, read: pl.DataFrame, assembler: Assembling | None) -> Part:
    rows = assembler.sort_out(read) if assembler else read
    if mapping.is_split:
        rows = _checked(mapping, rows)
    sound = rows.filter(pl.col(FAULT).is_null())
    sound = sound.with_columns(pl.col("game").rle_id().cast(pl.Int64))
    facts = cs.exclude(
        "game", "row", LOG, IS_READ, "seats", "moves", "played_at", FILE, POSITION, FAULT
    )
    games = sound.group_by("game", maintain_order=True).agg(
        pl.col(FILE, POSITION).filter(IS_READ),
        facts.drop_nulls().first(),
        cs.matches("^played_at$").min(),
    )
    # With a row for each move, every row repeats the seats, and the last knows the most.
    seated = sound.filter(pl.col("game").is_last_distinct()) if mapping.per == "move" else sound
    moves = _unnested(sound, "moves")
    if moves is not None and ORDER in moves:
        moves = moves.sort("row", ORDER, maintain_order=True).drop(ORDER)
    records = GameRecords(games.drop("game"), _unnested(seated, "seats"), moves)
    copies = left_out(read.filter(IS_READ).join(rows, "row", "anti"), "duplicates")
    return Part(records, faulty(rows.filter(IS_READ)).vstack(copies), ends_batch=True)


class Gathering:
    def __init__(self, mapping: Mapping, waiting: duckdb.DuckDBPyConnection) -> None:
        self._mapping, self._waiting, self.count = mapping, waiting, 0

    def _insert(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(row=pl.int_range(pl.len()) + self.count)
        self._waiting.register("incoming", rows.to_arrow())
        into = "insert into records by name" if self.count else "create table records as"
        self._waiting.execute(f"{into} from incoming")
        self._waiting.unregister("incoming")
        self.count += len(rows)

    def add(self, log_id: int, records: GameRecords) -> None:
        """`records` have a game for each row."""
        origin = {LOG: pl.lit(log_id, pl.Int64), IS_READ: pl.lit(True)}
        self._insert(_nested(records).with_columns(**origin))

    def ids_in(self, log_id: int) -> pl.DataFrame:
        query = f"select {POSITION}, {ID} from records where {LOG} = {log_id}"
        return pl.DataFrame(self._waiting.sql(query).pl()).drop_nulls()

    def add_broken(self, log_id: int, label: str, lines: pl.DataFrame) -> None:
        """A bad row for each POSITION and ID."""
        origin = {LOG: pl.lit(log_id, pl.Int64), FILE: pl.lit(label), FAULT: pl.lit(BAD_ROW)}
        self._insert(lines.with_columns(**origin, **{IS_READ: False}))

    def parts(self, assembler: Assembling | None) -> Iterator[Part]:
        if not self.count:
            return
        if assembler:
            read = self._waiting.sql(f"""
                select source_game_id, {LOG}, min({POSITION}) as first, max({POSITION}) as last,
                    count(*) as size
                from records where source_game_id is not null group by all""").pl()
            for rows in assembler.kept(read, self._waiting.sql("from records limit 0").pl()):
                self._insert(rows)
        for rows in _sorted(self._waiting, self._mapping):
            if len(rows):
                yield _games(self._mapping, rows, assembler)


@contextmanager
def gathering(mapping: Mapping) -> Iterator[Gathering]:
    with tempfile.TemporaryDirectory(prefix="plylake-") as folder:
        settings = {"temp_directory": folder, "memory_limit": MEMORY}
        with duckdb.connect(config={**settings, "autoinstall_known_extensions": False}) as waiting:
            yield Gathering(mapping, waiting)
