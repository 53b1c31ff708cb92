"""Bring each game's rows together, wherever they are in the files, and put the games in order.

The rows wait in DuckDB, which spills to a temporary folder when they outgrow memory.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol

import duckdb
import polars as pl
import polars.selectors as cs

from plylake.ingest.mapping.rows import FILE
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.mapping.to_games import CONTENT, ORDER
from plylake.ingest.parts import Part, rejects_in
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.rules.records import GameRecords

MEMORY = "500MB"
ROWS_AT_ONCE = {"game": 10_000, "seat": 200_000, "move": 500_000}

SMALLEST_TIME = 10**8  # as a number of seconds
LONGEST_GAME = timedelta(days=30)

LOG = "log_id"
IS_READ = "is_read"  # in this run, and counted with its game. Not so a kept row or an unread line
BAD_ROW = "its game has a bad row in a log that was read earlier"

_WORDS = r"^\p{L}(\p{Ll}{2,}|\p{Lu}{2,})[0-9]*$| "  # in other names, case may part two accounts
_FAR_APART = "the game's rows are dated over a month apart: add to `id` if they are two games"
_AGAIN = "its `ply` starts again: add to `id` if these are two games"
_STRANGERS = "its players all change part-way: add to `id` if these are two games, or map `ply`"
_DECIDED = "it has winners and losers in two places: add to `id` for two games, or map `team`"
_TWICE = "a player has two rows in this game: add to `id`, or map `seat` for self-play"


class Keeper(Protocol):
    """Joins the rows of a run to those that earlier runs kept."""

    def kept(self, read: pl.DataFrame, like: pl.DataFrame) -> Iterable[pl.DataFrame]:
        """Rows for the games that `read` has each log's `first` and `last` position of."""

    def sort_out(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Whole ids' rows, each once, and with `game` and `source_game_id` for their own game."""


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


def own_part(mapping: Mapping) -> pl.Expr:
    """The move or the seat that a row is."""
    return pl.col("moves" if mapping.per == "move" else "seats").list.first()


def _without_repeats(rows: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    """Drop rows that can only be copies: a player may well do the same thing twice."""
    if mapping.per == "game":
        return rows
    own = own_part(mapping)
    if mapping.per == "seat":
        says_which = own.struct["name"].is_not_null()
    else:  # a time does not, since several moves can share one
        says_which = own.struct[ORDER] < SMALLEST_TIME if mapping.ply else pl.lit(False)
    is_repeat = says_which & ~pl.struct("game", CONTENT).is_first_distinct()
    return rows.filter(~is_repeat.fill_null(False)).drop(CONTENT)


def _two_games_in_one(mapping: Mapping, rows: pl.DataFrame) -> list[pl.Expr]:
    """Signs that `id` does not tell games apart, when a row is a seat."""
    seat = pl.col("seats").list.first()
    name = seat.struct["name"]
    is_a_word = name.str.contains(_WORDS) if mapping.ignore_case is None else mapping.ignore_case
    name = pl.when(is_a_word).then(name.str.to_lowercase()).otherwise(name)
    if mapping.agent:
        name += seat.struct["is_agent"].fill_null(False).cast(pl.String)
    faults: list[pl.Expr] = []
    if not mapping.seat:
        # A bot may play itself, or have itself as a teammate, but then with one result.
        team = [seat.struct["team"]] if mapping.team else []
        results = [seat.struct[key] for key in ("score", "place") if getattr(mapping, key)]
        twice = pl.len().over("game", name, *team) > 1
        if team:
            twice = pl.struct(name, *results).n_unique().over("game", name, *team) > 1
        faults.append(pl.when((twice & name.is_not_null()).any().over("game")).then(pl.lit(_TWICE)))
    if "played_at" in rows:
        span = (pl.col("played_at").max() - pl.col("played_at").min()).over("game")
        faults.append(pl.when(span > LONGEST_GAME).then(pl.lit(_FAR_APART)))
    return faults


def _changes_hands(rows: pl.DataFrame, name: pl.Expr) -> pl.Series:
    """For each row, whether its game is taken up by others only, after rows of other games."""
    share, first = ["game", LOG], pl.col("first")
    movers = rows.select(*share, POSITION, name=name).drop_nulls().group_by(*share, "name")
    spans = movers.agg(first=pl.min(POSITION), last=pl.max(POSITION), size=pl.len())
    is_break = first > pl.col("last").cum_max().shift() + 1
    spans = spans.sort(*share, first).with_columns(is_break=is_break.over(share).fill_null(False))
    spans = spans.with_columns(run=pl.col("is_break").cum_sum())
    runs = spans.group_by(*share, "run").agg(is_round=(pl.len() > 1) & (pl.max("size") > 1))
    found = runs.group_by(share).agg(pl.sum("is_round")).filter(pl.col("is_round") > 1)
    return rows["game"].is_in(found["game"].implode())


def _id_is_used_again(mapping: Mapping, rows: pl.DataFrame) -> list[pl.Expr]:
    """Signs that one log has two games under an id, as when a server starts counting again."""
    own, share = own_part(mapping), ["game", LOG]
    if mapping.per == "move" and mapping.ply and mapping.player:
        plies = rows.select(*share, ply=own.struct[ORDER], name=own.struct["name"])
        ply, goes_on = pl.col("ply"), pl.col("game") == pl.col("game").shift()
        if not plies.select((goes_on & (ply < ply.shift())).any()).item():
            return []
        falls = (ply < ply.shift()).fill_null(False)
        restarts = (ply == ply.first()) & ply.shift(-1).is_between(ply, ply.shift(), "right")
        movers = pl.col("name").filter(falls.cum_sum() == 0).n_unique()
        is_again = falls.any() & (restarts.fill_null(False) | ~falls).all() & (movers > 1)
        found = plies.select(is_again.over(share).any().over("game")).to_series()
        return [pl.when(found).then(pl.lit(_AGAIN))]
    if mapping.per == "move" and mapping.player and not mapping.seat:
        return [pl.when(_changes_hands(rows, own.struct["name"])).then(pl.lit(_STRANGERS))]
    if mapping.per == "seat" and (mapping.score or mapping.place) and not mapping.team:
        best = own.struct["score" if mapping.score else "place"] == 1
        step = pl.col(POSITION).diff().over(share) > 1
        place = own.struct["place"] if mapping.place else pl.lit(1)
        runs = rows.select(*share, best=best, place=place, run=step.fill_null(False).cum_sum())
        is_decided = pl.col("best").any() & ~pl.col("best").all() & ~(pl.max("place") > pl.len())
        runs = runs.with_columns(is_decided=is_decided.over(*share, "run"))
        is_again = pl.col("is_decided").all() & (pl.col("run").n_unique() > 1)
        found = runs.select(is_again.over(share).any().over("game")).to_series()
        return [pl.when(found).then(pl.lit(_DECIDED))]
    return []


def _game_faults(mapping: Mapping, rows: pl.DataFrame) -> pl.Expr:
    """For each row, what is wrong with its game."""
    other = pl.format("its game has a bad row, at {} in {}", POSITION, FILE).fill_null(BAD_ROW)
    faults = [other.filter(pl.col(FAULT).is_not_null()).first().over("game")]
    for key in {"winner", "winning_seat", "setup"} & set(rows.columns):
        differ = pl.col(key).drop_nulls().n_unique().over("game") > 1
        faults.append(pl.when(differ).then(pl.lit(f"the game's rows differ in `{key}`")))
    if mapping.per == "seat":
        faults += _two_games_in_one(mapping, rows)
    return pl.coalesce(FAULT, *faults, *_id_is_used_again(mapping, rows))


def _games(mapping: Mapping, read: pl.DataFrame, keeper: Keeper | None) -> Part:
    rows = _without_repeats(keeper.sort_out(read) if keeper else read, mapping)
    rows = rows.with_columns(_game_faults(mapping, rows).alias(FAULT))
    sound = rows.filter(pl.col(FAULT).is_null()).with_columns(
        pl.col("game").rle_id().cast(pl.Int64)
    )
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
    counted = rows.filter(IS_READ)
    duplicates = int(read[IS_READ].sum()) - len(counted)
    return Part(mapping, records, rejects_in(counted), duplicates=duplicates, is_gathered=True)


class Gathering:
    def __init__(self, mapping: Mapping, waiting: duckdb.DuckDBPyConnection) -> None:
        self._mapping, self._waiting, self._count = mapping, waiting, 0

    def _insert(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(row=pl.int_range(pl.len()) + self._count)
        self._waiting.register("incoming", rows.to_arrow())
        into = "insert into records by name" if self._count else "create table records as"
        self._waiting.execute(f"{into} from incoming")
        self._waiting.unregister("incoming")
        self._count += len(rows)

    def add(self, log_id: int, records: GameRecords) -> None:
        """`records` have a game for each row."""
        origin = {LOG: pl.lit(log_id, pl.Int64), IS_READ: pl.lit(True)}
        self._insert(_nested(records).with_columns(**origin))

    def add_unread(
        self, log_id: int, file: str, suspects: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> None:
        """A bad row in each game that `suspects` names, given the file's other rows."""
        if self._count:
            query = f"select {POSITION}, source_game_id from records where {LOG} = {log_id}"
            rows = suspects(self._waiting.sql(query).pl().drop_nulls())
            origin = {LOG: pl.lit(log_id, pl.Int64), FILE: pl.lit(file), FAULT: pl.lit(BAD_ROW)}
            self._insert(rows.with_columns(**origin, **{IS_READ: False}))

    def parts(self, keeper: Keeper | None) -> Iterator[Part]:
        if not self._count:
            return
        if keeper:
            read = self._waiting.sql(f"""
                select source_game_id, {LOG}, min({POSITION}) as first, max({POSITION}) as last,
                    count(*) as size
                from records where source_game_id is not null group by all""").pl()
            for rows in keeper.kept(read, self._waiting.sql("from records limit 0").pl()):
                self._insert(rows)
        for rows in _sorted(self._waiting, self._mapping):
            if len(rows):
                yield _games(self._mapping, rows, keeper)


@contextmanager
def gathering(mapping: Mapping) -> Iterator[Gathering]:
    with tempfile.TemporaryDirectory(prefix="plylake-") as folder:
        settings = {"temp_directory": folder, "memory_limit": MEMORY}
        with duckdb.connect(config={**settings, "autoinstall_known_extensions": False}) as waiting:
            yield Gathering(mapping, waiting)
