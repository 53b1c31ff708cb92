"""Join the rows of a run to those that earlier runs read of the same games, and keep them.

They are in the lake's table `shares`, as they were mapped but with their names hidden.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from plylake.ingest.logs.follower import Follower
from plylake.ingest.mapping.records import CONTENT, ORDER
from plylake.ingest.mapping.spec import FILE
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.ingest.split_games.gathering import BAD_ROW, IS_READ, own_fields
from plylake.ingest.split_games.hidden_names import with_names_hidden, with_names_restored
from plylake.ingest.split_games.sorter import Ghost, Row, Share, Sorter
from plylake.ingest.split_games.spool import ID, LOG, Spool
from plylake.ingest.tables import Naming
from plylake.rules.records import MODE, TAG
from plylake.support.runs import as_lists, has_repeats, runs_of
from plylake.warehouse import ids, kept_rows
from plylake.warehouse.batches import among
from plylake.warehouse.redaction import Redactor

SHARES_AT_ONCE = 20_000

SHARE = ["shared_id", LOG]  # the first is the `game_id` of the first game with the source's id
IS_LIVE = pl.col("state") == "live"  # and not a ghost

_NOT_KEPT = ("row", "game", LOG, IS_READ, FILE, CONTENT)
_IS_NEW = pl.col(FILE).is_not_null()
_SORTED = pl.Schema(
    {"row": pl.Int64(), "number": pl.Int32(), "place": pl.Int64(), "is_correction": pl.Boolean()}
)


@dataclass(frozen=True)
class Assembled:
    """What a batch of gathered rows is to leave in `shares`."""

    shares: pl.DataFrame  # that were read, without `digest` and `is_source`
    before: pl.DataFrame  # what the table had for their ids, without the rows
    retired: pl.DataFrame  # the same, for those that are no longer part of their game
    origins: pl.DataFrame  # `file`, `position` and `game_id`
    changed: set[int]  # games, if any had a live share


@dataclass
class Assembler:
    """It runs in the thread that reads the files, and hands its results over in `done`."""

    follower: Follower
    naming: Naming
    redactor: Redactor
    replace: bool
    keep_names: bool

    def __post_init__(self) -> None:
        self.writer, self.mapping = self.follower.writer, self.follower.mapping
        book = self.follower.book
        self._logs = {own.log.log_id: own.log for own in self.follower.logs.values()}
        self._paths = {x: (entry.path_id, entry.is_ended) for x, entry in book.latest.items()}
        self._paths |= {x: (log.path_id, log.content.is_ended) for x, log in book.given.items()}
        # A correction takes the odd rank before that of the rows that it corrects.
        self._ranks = {log_id: 2 * rank for rank, log_id in enumerate(self._paths)}
        self._is_copy = among(pl.col(LOG), [x for x, log in self._logs.items() if log.is_copy])
        self.done, self.doubts = deque[Assembled](), Counter[str]()
        self._ids = pl.DataFrame(schema={ID: pl.String, "shared_id": pl.Int64})  # of kept rows
        self.grown = set[int]()  # stored games whose rows have changed
        self.lost: pl.DataFrame | None = None  # shares that only a half-written or unread line made

    def _lost(self, table: pl.LazyFrame, read: pl.DataFrame) -> pl.DataFrame:
        cut = {x: log.earlier.last for x, log in self._logs.items() if log.earlier and log.was_cut}
        last = pl.col(LOG).replace_strict(cut, default=0, return_dtype=pl.Int64)
        size = pl.col("contents").list.drop_nulls().list.len()
        own = (
            table.drop(kept_rows.COLUMNS).filter(IS_LIVE, among(pl.col(LOG), self._logs)).collect()
        )
        gone = own.join(read, SHARE, "anti")
        return gone.filter((size == 0) | ((size == 1) & (pl.col("last") == last)))

    def _with_shared_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        offsets = runs_of(rows[ID])
        names = rows[[ID]][offsets[:-1]]
        hashed = self.naming.game_ids(self.writer.game, names[ID].fill_null(""))
        if len(self._ids):
            known = names.join(self._ids, ID, "left", maintain_order="left")["shared_id"]
            hashed = known.fill_null(hashed)
        found = hashed.alias("shared_id").set(names[ID].is_null(), None)
        return rows.with_columns(found[np.arange(len(names)).repeat(np.diff(offsets))])

    def _look_back(self, spool: Spool, table: pl.LazyFrame) -> pl.DataFrame:
        """The shares of this run. They matter only if the source has some already."""
        if table.select(pl.len()).collect().item():
            return pl.concat(self._with_shared_ids(each)[SHARE] for each in spool.shares())
        return pl.DataFrame(schema=dict.fromkeys(SHARE, pl.Int64))

    def kept(self, spool: Spool) -> Iterator[pl.DataFrame]:
        """The rows that other logs have of the games that were read."""
        writer, like = self.writer, spool.like
        self._ends, self._most_seats = spool.ends(), spool.most_rows()
        table = writer.bookkeeping("shares").filter(per=self.mapping.per)
        read = self._look_back(spool, table)
        several = table.filter(pl.col("contents").list.len() > 1).select(LOG).head(1)
        self._may_be_solo = self._most_seats < 2 and several.collect().is_empty()
        self.lost = self._lost(table, read)
        renewed = pl.concat([read[SHARE], self.lost[SHARE]])
        table = table.filter(pl.col("shared_id").is_in(renewed["shared_id"].implode()))
        before = table.drop(kept_rows.COLUMNS).collect()
        games = writer.bookkeeping("games").select("game_id").head(2**31 if len(before) else 0)
        stored = games.collect()["game_id"].implode()
        self._before = before.with_columns(is_stored=pl.col("game_id").is_in(stored))
        if before.filter(IS_LIVE).join(renewed, SHARE, "anti").is_empty():
            return
        kinds = like.drop(_NOT_KEPT, strict=False).schema
        shares = table.filter(IS_LIVE).join(renewed.lazy(), SHARE, "anti").collect()
        named = (self._with_shared_ids(each[[ID]]) for each in spool.shares())
        self._ids = pl.concat(x.join(shares, "shared_id", "semi") for x in named).unique()
        alike = shares.partition_by("layout")
        for some in (part for each in alike for part in each.iter_slices(SHARES_AT_ONCE)):
            rows = some[*SHARE, "contents"].explode("contents")
            rows = rows.hstack(kept_rows.unpacked(some, some["contents"].list.len(), kinds))
            rows = rows.join(self._ids, "shared_id", "left", maintain_order="left")
            # An erased name may have been taken out of the id that they were kept with.
            rows = rows.with_columns(
                pl.coalesce(f"{ID}_right", ID).alias(ID),
                pl.col("contents").reinterpret(signed=False).alias(CONTENT),
                pl.lit(False).alias(IS_READ),
            )
            self._ids = pl.concat([self._ids, rows[ID, "shared_id"]]).unique()
            yield rows.select(pl.col(x).cast(like.schema[x]) for x in like.columns if x in rows)

    def _shares(self, rows: pl.DataFrame, before: pl.DataFrame) -> dict[int, list[Share]]:
        """By id."""
        fields = own_fields(self.mapping, rows).rename({ORDER: "ply"}, strict=False)
        if self.mapping.mode:  # rows that differ in it are no copies
            fields = fields.with_columns(rows[TAG + MODE])
        told = [name for name in ("winner", "winning_seat") if name in rows]
        fields = fields.with_columns(
            row=rows["row"],
            position=rows[POSITION],
            content=rows[CONTENT].reinterpret(signed=True),
            sign=fields.hash_rows(),
            is_faulty=rows[FAULT].is_not_null(),
            winner=pl.coalesce(*(rows[name] for name in told), None),
            time=rows.get_column("played_at", default=None),
        )
        values = fields.select(x if x in fields else pl.lit(None).alias(x) for x in Row._fields)
        keys = rows.select(*SHARE, _IS_NEW).iter_rows()
        grouped = defaultdict[tuple[int, int, bool], list[Row]](list)
        for key, row in zip(keys, values.iter_rows(), strict=True):
            grouped[key].append(Row._make(row))
        known = before.filter(IS_LIVE).drop("contents").rows_by_key(SHARE, named=True, unique=True)
        ends = self._ends.rows_by_key(LOG, unique=True)
        found = defaultdict[int, list[Share]](list)
        for (shared_id, log_id, is_new), own in grouped.items():
            was = known.get((shared_id, log_id), {"number": 0, "is_correction": False})
            share = Share(log_id, self._ranks.get(log_id, 0), own, was["number"], is_new=is_new)
            share.is_correction = was["is_correction"]
            if is_new:
                positions = {row.position for row in own}
                share.starts, share.ends = (each in positions for each in ends[log_id])
                share.is_copy = self._logs[log_id].is_copy
            else:
                share.starts, share.ends = was["starts"], was["ends"]
            share.path_id, is_ended = self._paths.get(log_id, (0, True))
            share.is_open = share.ends and not is_ended
            found[shared_id].append(share)
        return found

    def _sorter(self, shares: dict[int, list[Share]]) -> Sorter:
        agreement = Counter[frozenset[int]]()
        for one, other in (pair for own in shares.values() for pair in combinations(own, 2)):
            if one.is_new or other.is_new:
                is_same = [x.content for x in one.rows] == [x.content for x in other.rows]
                agreement[frozenset((one.log_id, other.log_id))] += 1 if is_same else -1
        least = 1 if self.mapping.ids_are_local else 0
        edits = {logs for logs, balance in agreement.items() if balance >= least}
        return Sorter(self.mapping, self.replace, self._most_seats, self._may_be_solo, edits)

    def _sort(self, rows: pl.DataFrame, before: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows with their game's `number`, and the shares that are retired.

        A row that makes its game has a `place`, and one that is to be kept has `is_correction`.
        """
        shares, ghosts, stored = self._shares(rows, before), defaultdict(list), defaultdict(set)
        for each in before.join(rows, "shared_id", "semi").iter_rows(named=True):
            if each["state"] != "live":
                ghost = (each[x] for x in ("number", "last", "contents"))
                rank = self._ranks.get(each[LOG], 0)
                ghosts[each["shared_id"]].append(Ghost(each[LOG], rank, *ghost))
            elif each["is_stored"]:
                stored[each["shared_id"]].add(each["number"])
        sorter, placed, retired = self._sorter(shares), [], []
        for shared_id, own in shares.items():
            sorting = sorter.sort(own, ghosts[shared_id], stored[shared_id])
            self.doubts += sorting.doubts
            retired += [(shared_id, each.log_id) for each in sorting.retired]
            for number, game in sorting.games.items():
                places = {row.row: place for place, row in enumerate(sorter.merged(game))}
                for share in game:
                    kept = share.is_correction if share.is_new and not share.is_copy else None
                    placed += [(x.row, number, places.get(x.row), kept) for x in share.rows]
        gone = pl.DataFrame(retired, dict.fromkeys(SHARE, pl.Int64), orient="row")
        rows = rows.join(pl.DataFrame(placed, _SORTED, orient="row"), "row", maintain_order="left")
        return rows, before.filter(IS_LIVE).join(gone, SHARE, "semi")

    def _as_games(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the `name` and `game_id` of each row's game."""
        if (names := rows[ID, "number"].filter(pl.col("number") > 1).unique()).is_empty():
            return rows.with_columns(name=ID, game_id="shared_id")
        names = names.with_columns(name=pl.format("{}~{}", ID, "number"))
        names = names.with_columns(game_id=self.naming.game_ids(self.writer.game, names["name"]))
        return rows.join(names, [ID, "number"], "left", maintain_order="left").with_columns(
            name=pl.coalesce("name", ID), game_id=pl.coalesce("game_id", "shared_id")
        )

    def _as_shares(self, rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        rows = self.redactor.columns(
            rows, ID, "match_id", *(x for x in columns if x.startswith(TAG))
        )
        if has_repeats(rows[SHARE][(offsets := runs_of(*rows[SHARE]))[:-1]].hash_rows().to_numpy()):
            rows = rows.sort(pl.int_range(pl.len()).first().over(SHARE), maintain_order=True)
            offsets = runs_of(*rows[SHARE])
        starts = offsets[:-1]
        rows = rows.with_columns(share=np.arange(len(starts)).repeat(np.diff(offsets)))
        rows, people = with_names_hidden(
            rows, self.naming, self.redactor, keep_names=self.keep_names
        )
        # A reason may quote a name.
        fault = pl.when(pl.col(FAULT).is_not_null()).then(pl.lit(BAD_ROW)).alias(FAULT)
        kept = kept_rows.packed(rows.with_columns(fault)[list(columns)], offsets)
        shares = rows[*SHARE, "game_id", "number", "is_correction"][starts]
        ends = shares[[LOG]].join(self._ends, LOG, "left", maintain_order="left")
        first, last = (
            x.reduceat(rows[POSITION].to_numpy(), starts) for x in (np.minimum, np.maximum)
        )
        return shares.with_columns(
            *kept,
            contents=as_lists(rows[CONTENT].reinterpret(signed=True), offsets),
            last=last,
            name_ids=as_lists(
                people["name_id"], people["share"].to_numpy().searchsorted(np.arange(len(offsets)))
            ),
            starts=ends["first"] == pl.Series(first),
            ends=ends["end"] == pl.Series(last),
            per=pl.lit(self.mapping.per),
            state=pl.lit("live"),
        )

    def _changed(
        self, shares: pl.DataFrame, before: pl.DataFrame, retired: pl.DataFrame
    ) -> set[int]:
        assert self.lost is not None
        if (live := before.filter(IS_LIVE)).is_empty():
            return set()
        new = shares.join(live, [*SHARE, pl.col("contents").hash()], "anti")
        lost = self.lost.join(before, "shared_id", "semi")
        changed = {game for each in (new, retired, lost) for game in each["game_id"]}
        self.grown.update(changed.intersection(live.filter("is_source")["game_id"]))
        return changed

    def sort_out(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Whole ids' rows, each once, and with `game` and ID for their own game."""
        given = rows.columns
        # Without the key, a row's hash would confirm a guess at its name.
        keyed = pl.col(CONTENT).hash(ids.digest(key=self.naming.secret) % 2**63)
        content = pl.when(IS_READ).then(keyed).otherwise(CONTENT).alias(CONTENT)
        rows = self._with_shared_ids(rows)
        rows = rows.with_columns(content, pl.col("game").rle_id())
        rows = with_names_restored(rows, self.naming, self.redactor)
        before = self._before
        before = before.join(rows[["shared_id"]], "shared_id", "semi") if len(before) else before
        # Most ids have rows in one log only and no history, and need no sorting.
        odd = before.filter(~IS_LIVE | (pl.col("number") != 1) | pl.col("is_correction"))
        is_odd = pl.col("shared_id").is_in(odd["shared_id"].implode())
        if rows[LOG].min() != rows[LOG].max():
            is_odd |= (pl.min(LOG) != pl.max(LOG)).over("game")
        is_plain = rows.select(~is_odd | pl.col(ID).is_null()).to_series()
        is_kept = _IS_NEW & ~self._is_copy & pl.col(ID).is_not_null()
        plain = rows.filter(is_plain).with_columns(
            number=pl.lit(1, pl.Int32),
            place="row",
            is_correction=pl.when(is_kept).then(self.replace),
        )
        others, retired = plain.clear(), before.clear()
        if not is_plain.all():
            others, retired = self._sort(rows.filter(~is_plain), before)
        rows = self._as_games(pl.concat([plain, others]))
        columns = [name for name in given if name not in _NOT_KEPT]
        shares = self._as_shares(rows.drop_nulls("is_correction"), columns)
        used = rows.drop_nulls("place").sort("game", "number", "place") if len(others) else rows
        origins = used.filter(_IS_NEW).select("game_id", file=FILE, position=POSITION)
        changed = self._changed(shares, before, retired)
        self.done.append(Assembled(shares, before, retired, origins, changed))
        game = pl.struct("game", "number").rle_id() if len(others) else pl.col("game")
        # A kept id may have lost a name, and so no longer give its `game_id`.
        hashed = ["game_id"] * self._ids.is_empty()
        return used.with_columns(source_game_id="name", game=game).select(*given, *hashed)
