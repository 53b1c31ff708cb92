"""Keeping each game's rows in the lake's table `shares`, so that a later run can add to them.

They are kept as they were mapped, with seals in place of names.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from plylake.ingest.logs.identity import Log, id_is_a_name, ids_are_local
from plylake.ingest.logs.sealing import sealed, unsealed
from plylake.ingest.logs.shares import Ghost, Row, Share, Sorter
from plylake.ingest.mapping import spec
from plylake.ingest.mapping.gather import BAD_ROW, IS_READ, LOG, own_part
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.mapping.to_games import CONTENT, ORDER
from plylake.ingest.readers.base import FAULT, POSITION
from plylake.ingest.tables import Naming
from plylake.rules.records import TAG
from plylake.warehouse import ids
from plylake.warehouse.batches import live_files, read_columns
from plylake.warehouse.lake import BatchWriter
from plylake.warehouse.redaction import Redactor
from plylake.warehouse.rewriting import among

SHARES_AT_ONCE = 20_000

_ID, _SHARE = "source_game_id", ["shared_id", LOG]
_NOT_KEPT = ("row", "game", LOG, IS_READ, FILE, CONTENT)
_IS_LIVE = pl.col("state") == "live"
_PLACED = {"row": pl.Int64(), "number": pl.Int32(), "place": pl.Int64()}


def _are_single(shares: pl.LazyFrame) -> bool:
    return shares.filter(pl.col("contents").list.len() > 1).select(LOG).head(1).collect().is_empty()


@dataclass(frozen=True)
class Sorted:
    """What a batch of gathered rows is to leave in `shares`."""

    shares: pl.DataFrame  # that were read, without `digest` and `is_source`
    before: pl.DataFrame  # what the table had for their ids, without `rows`
    retired: pl.DataFrame  # the same, for those that are no longer part of their game
    origins: pl.DataFrame  # `file`, `position` and `game_id`
    changed: frozenset[int]  # games
    doubts: Counter[str]


class Keeper:
    """It runs in the thread that reads the files, and hands its results over in `done`."""

    def __init__(
        self,
        writer: BatchWriter,
        mapping: spec.Mapping,
        naming: Naming,
        redactor: Redactor,
        logs: Sequence[Log],
        paths: Mapping[int, tuple[int, bool]],
        *,
        replace: bool,
        keep_names: bool,
    ) -> None:
        """`paths` has each log's `path_id` and `is_ended`, in the order of their first reading."""
        self._writer, self._mapping, self._naming, self._redactor = (
            writer,
            mapping,
            naming,
            redactor,
        )
        self._logs, self._paths = {each.log_id: each for each in logs}, paths
        self._ranks = {log: 2 * rank for rank, log in enumerate(paths)}
        self._replace, self._keep_names = replace, keep_names
        self.done = deque[Sorted]()
        self.grown = set[int]()
        self.lost: pl.DataFrame | None = None  # shares that only a half-written or unread line made

    def _lost(self, shares: pl.DataFrame, read: pl.DataFrame) -> pl.DataFrame:
        cut = {x: log.earlier.last for x, log in self._logs.items() if log.earlier and log.was_cut}
        at_the_cut = pl.col("last") == pl.col(LOG).replace_strict(
            cut, default=0, return_dtype=pl.Int64
        )
        size = pl.col("contents").list.drop_nulls().list.len()
        gone = shares.filter(_IS_LIVE, among(pl.col(LOG), self._logs)).join(read, _SHARE, "anti")
        return gone.filter((size == 0) | ((size == 1) & at_the_cut))

    def kept(self, read: pl.DataFrame, like: pl.DataFrame) -> Iterator[pl.DataFrame]:
        writer, names = self._writer, read[_ID].unique()
        self._ids = names.to_frame().with_columns(
            shared_id=self._naming.game_ids(writer.game, names)
        )
        read = read.join(self._ids, _ID)
        self._ends = read.group_by(LOG).agg(first=pl.min("first"), end=pl.max("last"))
        self._most_seats = int(str(read["size"].max() or 0))
        table = writer.bookkeeping("shares").filter(per=self._mapping.per)
        self._may_be_solo = self._most_seats < 2 and _are_single(table)
        self.lost = self._lost(
            table.drop("rows").filter(among(pl.col(LOG), self._logs)).collect(), read
        )
        is_touched = pl.col("shared_id").is_in(
            pl.concat([read["shared_id"], self.lost["shared_id"]]).implode()
        )
        self._before = table.drop("rows").filter(is_touched).collect()
        files = live_files(writer.workspace, "games", writer.game, writer.source)
        stored = read_columns(files if len(self._before) else [], "games", ["game_id"])["game_id"]
        self._before = self._before.with_columns(
            is_stored=pl.col("game_id").is_in(stored.implode())
        )
        wanted = (
            self._before.filter(_IS_LIVE).join(read, _SHARE, "anti").join(self.lost, _SHARE, "anti")
        )
        if wanted.is_empty():
            return
        shares = table.filter(_IS_LIVE, is_touched).join(wanted.lazy(), _SHARE, "semi").collect()
        kinds = (
            like.drop(_NOT_KEPT, strict=False)
            .with_columns(pl.col(pl.Datetime).cast(pl.Int64))
            .schema
        )
        for some in shares.iter_slices(SHARES_AT_ONCE):
            decoded = pl.col("rows").str.json_decode(pl.List(pl.Struct(kinds)))
            rows = (
                some.select("shared_id", LOG, decoded, "contents")
                .explode("rows", "contents")
                .unnest("rows")
            )
            # An erased name may have been taken out of the id that they were kept with.
            known = rows.select("shared_id").join(
                self._ids, "shared_id", "left", maintain_order="left"
            )
            rows = rows.with_columns(known[_ID].fill_null(rows[_ID]))
            self._ids = pl.concat([self._ids, rows.select(_ID, "shared_id")]).unique()
            rows = rows.with_columns(
                pl.col("contents").reinterpret(signed=False).alias(CONTENT),
                pl.lit(False).alias(IS_READ),
            )
            yield rows.drop("shared_id", "contents").cast({x: like.schema[x] for x in kinds})

    def _rows(self, rows: pl.DataFrame) -> Iterator[tuple[int, int, bool, Row]]:
        own = own_part(self._mapping)
        fields = rows.select(own).to_series().struct.fields

        def field(name: str) -> pl.Expr:
            return own.struct[name] if name in fields else pl.lit(None)

        told = [name for name in ("winner", "winning_seat") if name in rows]
        columns = (
            *map(pl.col, ("shared_id", LOG)),
            pl.col(FILE).is_not_null(),
            *map(pl.col, ("row", POSITION)),
            pl.col(CONTENT).reinterpret(signed=True),
            own.hash(),
            pl.col(FAULT).is_not_null(),
            *map(field, (ORDER, "move", "name", "label", "team", "score", "place")),
            pl.coalesce(*told, None),
            pl.col("played_at") if "played_at" in rows else pl.lit(None),
        )
        named = {str(number): each for number, each in enumerate(columns)}
        for shared_id, log_id, is_new, *rest in rows.select(**named).iter_rows():
            yield shared_id, log_id, is_new, Row(*rest)

    def _shares(self, rows: pl.DataFrame, before: pl.DataFrame) -> dict[int, dict[int, Share]]:
        """By id and log."""
        known = {
            (x["shared_id"], x[LOG]): x
            for x in before.filter(_IS_LIVE).drop("contents").iter_rows(named=True)
        }
        ends = {log: (first, last) for log, first, last in self._ends.iter_rows()}
        found: dict[int, dict[int, Share]] = defaultdict(dict)
        for shared_id, log_id, is_new, row in self._rows(rows):
            if (share := found[shared_id].get(log_id)) is None:
                was = known.get((shared_id, log_id), {})
                share = found[shared_id][log_id] = Share(
                    log_id, self._ranks.get(log_id, 0), [], is_new=is_new
                )
                share.number, share.is_correction = (
                    was.get("number", 0),
                    was.get("is_correction", False),
                )
                share.starts, share.ends = (not is_new and was[x] for x in ("starts", "ends"))
                share.is_copy = is_new and self._logs[log_id].is_copy
            share.rows.append(row)
            share.starts |= is_new and row.position == ends[log_id][0]
            share.ends |= is_new and row.position == ends[log_id][1]
            share.path_id, is_ended = self._paths.get(log_id, (0, True))
            share.is_open = share.ends and not is_ended
        return found

    def _sorter(self, shares: Mapping[int, Mapping[int, Share]]) -> Sorter:
        agreement = Counter[frozenset[int]]()
        for own in shares.values():
            for one, other in (
                x for x in combinations(own.values(), 2) if x[0].is_new or x[1].is_new
            ):
                is_same = [x.content for x in one.rows] == [x.content for x in other.rows]
                agreement[frozenset((one.log_id, other.log_id))] += 1 if is_same else -1
        mapping = self._mapping
        least = 1 if ids_are_local(mapping) else 0
        edits = {logs for logs, balance in agreement.items() if balance >= least}
        return Sorter(
            mapping.per,
            self._replace,
            ids_are_local(mapping),
            ids_are_local(mapping) and id_is_a_name(mapping),
            self._most_seats,
            self._may_be_solo,
            lambda *logs: frozenset(logs) in edits,
        )

    def _sort(
        self, rows: pl.DataFrame, before: pl.DataFrame, doubts: Counter[str]
    ) -> tuple[pl.DataFrame, ...]:
        """The rows that make the games, those that are kept, and the shares that are retired."""
        shares, ghosts, stored = self._shares(rows, before), defaultdict(list), defaultdict(set)
        for each in before.iter_rows(named=True):
            if each["state"] != "live":
                rank = self._ranks.get(each[LOG], 0)
                ghosts[each["shared_id"]].append(
                    Ghost(each[LOG], rank, each["number"], each["last"], each["contents"])
                )
            elif each["is_stored"]:
                stored[each["shared_id"]].add(each["number"])
        sorter, used, kept, retired = self._sorter(shares), [], [], []
        for shared_id, own in shares.items():
            sorting = sorter.sort(list(own.values()), ghosts[shared_id], stored[shared_id])
            doubts.update(
                differing=sorting.differing, others=sorting.others, guessed=sorting.guessed
            )
            for number, game in sorting.games.items():
                used += [
                    (row.row, number, n)
                    for n, row in enumerate(sorter.merged(game) if game else ())
                ]
                new = (each for each in game if each.is_new and not each.is_copy)
                kept += [(row.row, number, x.is_correction) for x in new for row in x.rows]
            retired += [(shared_id, each.log_id) for each in sorting.retired]
        return (
            pl.DataFrame(used, _PLACED, orient="row"),
            pl.DataFrame(
                kept,
                {"row": pl.Int64, "number": pl.Int32, "is_correction": pl.Boolean},
                orient="row",
            ),
            before.filter(_IS_LIVE).join(
                pl.DataFrame(retired, dict.fromkeys(_SHARE, pl.Int64), orient="row"), _SHARE, "semi"
            ),
        )

    def _as_games(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the `name` and `game_id` of each row's game."""
        names = rows.filter(pl.col("number") > 1).select(_ID, "number").unique()
        names = names.with_columns(name=pl.format("{}~{}", _ID, "number"))
        names = names.with_columns(game_id=self._naming.game_ids(self._writer.game, names["name"]))
        rows = rows.join(names, [_ID, "number"], "left", maintain_order="left")
        return rows.with_columns(
            name=pl.coalesce("name", _ID), game_id=pl.coalesce("game_id", "shared_id")
        )

    def _as_shares(self, rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        tags = (x for x in columns if x.startswith(TAG))
        rows = self._redactor.columns(rows, _ID, "match_id", *tags)
        rows, people = sealed(
            rows, self._naming, self._redactor.name_ids, keep_names=self._keep_names
        )
        fault = pl.when(pl.col(FAULT).is_not_null()).then(
            pl.lit(BAD_ROW)
        )  # a reason may quote a name
        rows = rows.with_columns(pl.col(pl.Datetime).cast(pl.Int64), fault.alias(FAULT))
        shares = (
            rows.with_columns(rows=pl.struct(columns).struct.json_encode())
            .group_by(_SHARE, maintain_order=True)
            .agg(
                pl.first("game_id", "number", "is_correction"),
                rows="[" + pl.col("rows").str.join(",") + "]",
                contents=pl.col(CONTENT).reinterpret(signed=True),
                start=pl.min(POSITION),
                last=pl.max(POSITION),
            )
        )
        shares = shares.join(self._ends, LOG, maintain_order="left").join(
            people, _SHARE, "left", maintain_order="left"
        )
        return shares.with_columns(
            pl.col("name_ids").fill_null([]),
            starts=pl.col("start") == pl.col("first"),
            ends=pl.col("last") == pl.col("end"),
            per=pl.lit(self._mapping.per),
            state=pl.lit("live"),
        ).drop("start", "first", "end")

    def _changed(
        self, shares: pl.DataFrame, before: pl.DataFrame, retired: pl.DataFrame
    ) -> frozenset[int]:
        assert self.lost is not None
        keys, live = [*_SHARE, "sign"], before.filter(_IS_LIVE)
        signed = (each.with_columns(sign=pl.col("contents").hash()) for each in (shares, live))
        new = next(signed).join(next(signed), keys, "anti")
        lost = self.lost.join(before, "shared_id", "semi")
        changed = frozenset().union(*(each["game_id"] for each in (new, retired, lost)))
        self.grown.update(changed.intersection(live.filter("is_source")["game_id"]))
        return changed

    def sort_out(self, rows: pl.DataFrame) -> pl.DataFrame:
        given, doubts, is_new = rows.columns, Counter[str](), pl.col(FILE).is_not_null()
        # Without the key, a row's hash would confirm a guess at its name.
        keyed = pl.col(CONTENT).hash(ids.digest(key=self._naming.secret) % 2**63)
        content = pl.when(IS_READ).then(keyed).otherwise(CONTENT).alias(CONTENT)
        rows = rows.join(self._ids, _ID, "left", maintain_order="left")
        rows = unsealed(rows.with_columns(content, pl.col("game").rle_id()), self._naming)
        before = self._before.join(rows, "shared_id", "semi")
        odd = before.filter(~_IS_LIVE | (pl.col("number") != 1) | pl.col("is_correction"))
        is_copy = among(pl.col(LOG), [x for x, log in self._logs.items() if log.is_copy])
        is_plain = (pl.col(LOG).n_unique().over("game") == 1) & ~pl.col("shared_id").is_in(
            odd["shared_id"].implode()
        )
        rows = rows.with_columns(is_plain=is_plain | pl.col(_ID).is_null())
        plain, others = (
            rows.filter("is_plain").with_columns(number=pl.lit(1, pl.Int32)),
            rows.filter(~pl.col("is_plain")),
        )
        used, kept, retired = self._sort(others, before.join(others, "shared_id", "semi"), doubts)
        own = (
            plain.filter(is_new, ~is_copy).drop_nulls(_ID).with_columns(is_correction=self._replace)
        )
        kept = pl.concat([own, others.join(kept, "row", maintain_order="left")])
        shares = self._as_shares(self._as_games(kept), [x for x in given if x not in _NOT_KEPT])
        used = pl.concat([plain.with_columns(place="row"), others.join(used, "row")])
        used = self._as_games(used.sort("game", "number", "place") if len(others) else used)
        origins = used.filter(is_new).select("game_id", file=FILE, position=POSITION)
        self.done.append(
            Sorted(shares, before, retired, origins, self._changed(shares, before, retired), doubts)
        )
        return used.with_columns(
            source_game_id="name", game=pl.struct("game", "number").rle_id()
        ).select(given)
