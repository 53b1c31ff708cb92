"""What a game is whose id is taken: a duplicate, a fuller version or another game."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import combinations
from typing import Any, Self

import polars as pl

from plylake.ingest.logs.follower import Follower
from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.pieces import REPEAT, Tabled
from plylake.ingest.readers.base import POSITION
from plylake.rules.records import MODE
from plylake.warehouse import ids
from plylake.warehouse.batches import among
from plylake.warehouse.keys import keyed_games, with_modes
from plylake.warehouse.schema import TableName, Tables
from plylake.warehouse.writers import BatchWriter

ROUNDING = timedelta(hours=3)  # of a time in milliseconds that a spreadsheet has cut to six digits

_COLUMNS: dict[TableName, tuple[str, ...]] = {
    "games": ("played_at", MODE),
    "seats": ("seat", "player_id", "score", "rating", "payoff"),
    "moves": ("ply", "player_id", "notation"),
    "telemetry": ("seat", "ply", "name", "value"),
}


def _within(part: tuple[Any, ...], whole: tuple[Any, ...]) -> bool:
    return any(whole[at : at + len(part)] == part for at in range(len(whole) - len(part) + 1))


@dataclass(frozen=True)
class GameSummary:
    """Enough of a game to tell what two records under one id are to each other."""

    figure: int
    played_at: datetime | None
    mode: str | None
    players: tuple[int | None, ...]
    scores: tuple[float | None, ...]
    moves: tuple[tuple[int | None, str | None], ...]  # the mover and the notation
    numbers: dict[tuple[Any, ...], float | None]

    @property
    def _notation(self) -> tuple[str | None, ...]:
        return tuple(text for _, text in self.moves)

    @property
    def meeting(self) -> int:
        """A digest of who played and when, which neither growth nor most corrections change."""
        return ids.digest(self.players, self.played_at)

    @property
    def version(self) -> int:
        return ids.digest(self.players, self.played_at, self.scores, self._notation)

    def _is_at_another_time(self, other: Self) -> bool:
        return bool(self.played_at and other.played_at and self.played_at != other.played_at)

    def is_rounded(self, other: Self) -> bool:
        """Whether two exports of one game differ only in how exactly they give its time."""
        own, theirs = ((x.players, x.scores, x.moves, x.numbers, x.mode) for x in (self, other))
        if not (self.played_at and other.played_at and any(self._notation) and own == theirs):
            return False
        return abs(self.played_at - other.played_at) <= ROUNDING

    def begins(self, other: Self) -> bool:
        """Whether this is `other` as it stood during play."""
        if self.players != other.players or set(self.scores) != {None}:
            return False
        if not self.moves and self._is_at_another_time(other):
            return False
        has_more = len(other.moves) > len(self.moves) or other.scores != self.scores
        return has_more and other.moves[: len(self.moves)] == self.moves

    def is_part_of(self, other: Self) -> bool:
        """The same where a game has several rows, and this was made of only some."""
        scores = dict(zip(other.players, other.scores, strict=True))
        own = [(x, scores.get(who)) for who, x in zip(self.players, self.scores, strict=True)]
        known = [(x, y) for x, y in own if x is not None and y is not None]
        has_turned = any((a - c) * (b - d) < 0 for (a, b), (c, d) in combinations(known, 2))
        has_more = len(other.moves) > len(self.moves) or len(other.players) > len(self.players)
        is_in = set(self.players) - {None} <= set(other.players)
        is_in = is_in and _within(self.moves, other.moves)
        return has_more and is_in and (bool(self.moves) or not has_turned)

    def is_cut_from(self, other: Self) -> bool:
        """Whether this is `other` but for the end of its last figure."""
        if (self.players, self.scores, self.moves) != (other.players, other.scores, other.moves):
            return False
        pairs = [
            (self.numbers.get(x), y) for x, y in other.numbers.items() if self.numbers.get(x) != y
        ]
        return len(pairs) == 1 and all(
            own is None or str(whole).startswith(str(own).removesuffix(".0"))
            for own, whole in pairs
        )

    def is_unlike(self, other: Self) -> bool:
        """In anything that makes a game what it is."""
        own, theirs = ((x.players, x.scores, x._notation) for x in (self, other))
        return own != theirs or self._is_at_another_time(other)

    def is_another_game(self, other: Self) -> bool:
        """A correction seldom changes more than one of who, when and how."""
        own, theirs = (set(each.players) - {None} for each in (self, other))
        pairs = list(zip(self._notation, other._notation, strict=False))
        has_other_moves = 2 * sum(x != y for x, y in pairs) > len(pairs)
        if own and theirs and own.isdisjoint(theirs):
            has_figures = self.played_at is not None and any(self.numbers.values())
            is_renamed = any(self._notation) or (has_figures and self.numbers == other.numbers)
            return has_other_moves or self._is_at_another_time(other) or not is_renamed
        return (own != theirs) + self._is_at_another_time(other) + has_other_moves > 1


def _summaries(tables: Tables, games: Collection[int]) -> dict[int, GameSummary]:
    own = {
        name: tables[name].filter(among(pl.col("game_id"), games))
        for name in _COLUMNS
        if "game_id" in tables.get(name, ())
    }
    own["games"] = with_modes(own["games"])
    rows: dict[tuple[str, int], list[Any]] = defaultdict(list)
    for name, table in own.items():
        columns = (pl.col(x) if x in table else pl.lit(None).alias(x) for x in _COLUMNS[name])
        for game, *fields in table.select("game_id", *columns).iter_rows():
            rows[name, game].append(tuple(fields))
    found = {}
    for game, figure in keyed_games(own).iter_rows():
        seats, moves = (sorted(rows[x, game], key=lambda row: row[0]) for x in ("seats", "moves"))
        numbers = {each[:3]: each[3] for each in rows["telemetry", game]}
        numbers |= {(each[0], at): each[at] for each in seats for at in (3, 4)}
        players, scores = (tuple(each[at] for each in seats) for at in (1, 2))
        moved = tuple(each[1:] for each in moves)
        played_at, mode = rows["games", game][0]
        found[game] = GameSummary(figure, played_at, mode, players, scores, moved, numbers)
    return found


class Verdict(Enum):
    DUPLICATE, SUCCESSOR, ANOTHER, DIFFERING = auto(), auto(), auto(), auto()


@dataclass
class IdClashes:
    """Those of one task."""

    writer: BatchWriter
    mapping: Mapping
    follower: Follower
    commit: Callable[[], None]  # only what is committed can be read or replaced
    replace: bool
    grown: Collection[int]  # split games whose rows have changed since they were stored

    keys: pl.DataFrame | None = None  # `keyed_games` of the task, if that has not changed
    successors: dict[int, int | None] = field(default_factory=dict)  # and what each outdates
    differing: set[int] = field(default_factory=set)
    others: int = 0  # new games that had the id of another

    def _id(self, name: str) -> int:
        return ids.game_id(self.writer.game, self.writer.source, name)

    def _stored(self, games: Collection[int]) -> dict[int, GameSummary | None]:
        """None for a game that a dry run has only counted."""
        if (known := self.writer.index.find(games))["batch"].has_nulls():
            self.commit()
        found = _summaries(self.writer.stored_games(keys := known["key"].to_list()), keys)
        return {key: found.get(key) for key in keys}

    def _verdict(
        self, new: GameSummary, held: GameSummary | None, game: int, offer: dict[str, Any]
    ) -> Verdict:
        follower, is_split, position = self.follower, self.mapping.is_split, offer[POSITION]
        # Split games have been sorted already, and so has a record that an earlier run read.
        may_be_another = not is_split and position > follower.read_before.get(offer[FILE], 0)
        if self.replace and offer["is_local"] and held and may_be_another:
            return Verdict.ANOTHER if new.is_another_game(held) else Verdict.SUCCESSOR
        if self.replace or game in follower.awaited(offer[FILE]):
            return Verdict.SUCCESSOR
        if held is None:
            return Verdict.DIFFERING
        is_same = new.figure == held.figure or new.is_rounded(held)
        is_earlier = new.begins(held) or (is_split and new.is_part_of(held))
        if is_same or is_earlier or (game, new.version) in follower.marks.outdated:
            return Verdict.DUPLICATE
        is_fuller = held.begins(new) or (is_split and held.is_part_of(new))
        is_fuller |= game in follower.unended and held.is_cut_from(new)
        if is_fuller and game not in follower.marks.corrected:
            return Verdict.SUCCESSOR
        is_another = new.is_another_game(held) or (offer["is_local"] and new.is_unlike(held))
        return Verdict.ANOTHER if is_another and may_be_another else Verdict.DIFFERING

    def _asked_for(self, tabled: Tabled) -> dict[int, str]:
        """The ids that games ask for in place of those that they have in the task."""
        games = tabled.tables["games"]["game_id", "source_game_id"]
        repeats = games["source_game_id"].str.contains(REPEAT, literal=True).arg_true()
        asked = {game: name.partition(REPEAT)[0] for game, name in map(games.row, repeats)}
        former = tabled.former_ids
        own = {game: self._id(asked[game]) if game in asked else game for game in former}
        keys = {name: self._id(name) for names in former.values() for name in names}
        known = {*self.writer.index.find([*own.values(), *keys.values()])["key"]}
        known.update(self.writer.bans.games)
        unknown = (game for game in former if own[game] not in known)
        return asked | {game: x for game in unknown for x in former[game] if keys[x] in known}

    def _contested(self, tabled: Tabled, figures: pl.Series) -> list[dict[str, Any]]:
        """Games whose id is taken, each with the `name` that it asks for and where it was read."""
        asked, game, key = self._asked_for(tabled), pl.col("game_id"), pl.col("key")
        own = tabled.tables["games"]["game_id"]
        if not (asked or self.follower.marks.shared or len(self.writer.index.find(own))):
            return []
        games = tabled.tables["games"].select(
            game,
            name="source_game_id",
            key=game.replace({x: self._id(name) for x, name in asked.items()}),
            figure=figures,
        )
        known = self.writer.index.find(games["key"])
        games = games.join(
            known.select("key", stored="figure"), "key", "left", maintain_order="left"
        )
        is_open = (key != game) | key.is_duplicated() | among(key, self.follower.marks.shared)
        is_open |= (pl.col("stored") != pl.col("figure")) & ~among(key, self.grown)
        if games.filter(is_open).is_empty():
            return []
        origins = tabled.records.unique("id", keep="first").select(FILE, POSITION, game_id="id")
        games = games.join(origins, "game_id", "left", maintain_order="left")
        # A log counts its own games, unless it mostly agrees with the lake, as an edited one does.
        held = pl.coalesce(
            "stored", pl.when(~key.is_first_distinct()).then(pl.first("figure").over(key))
        )
        games = games.with_columns(agrees=held == pl.col("figure"))
        disagrees = (pl.mean("agrees").over(FILE) <= 0.5).fill_null(False)
        is_local = disagrees & self.mapping.ids_are_local
        offers = games.with_columns(is_local=is_local).filter(is_open).rows(named=True)
        return [each | {"name": asked.get(each["game_id"], each["name"])} for each in offers]

    def settle(self, tabled: Tabled) -> None:
        """Leave the task with one game for each id."""
        keys, bans = keyed_games(tabled.tables), self.writer.bans
        if not (offers := self._contested(tabled, keys["figure"])):
            self.keys = keys
            return
        offered = _summaries(tabled.tables, [each["game_id"] for each in offers])
        for each in offers:
            new, name = offered[each["game_id"]], each["name"]
            each["names"] = [*(f"{name}~{x % 2**32:08x}" for x in (new.version, new.meeting)), name]
        id_of = {name: self._id(name) for each in offers for name in each["names"]}
        held, barred = self._stored(id_of.values()), bans.erased_in(tabled.tables)
        names, holders, shared = dict[int, str](), dict[int, int](), set[int]()
        for offer in offers:
            game, (by_version, by_meeting, plain) = offer["game_id"], offer["names"]
            new = offered[game]
            taken = (x for x in offer["names"] if id_of[x] in held or id_of[x] in bans.games)
            # A barred game must not take a place, or bar the game that has it.
            name = plain + REPEAT + str(game) if game in barred else next(taken, plain)
            names[game] = name
            if (target := self._id(name)) in held:
                verdict = self._verdict(new, old := held[target], target, offer)
                if verdict == Verdict.ANOTHER and old and name != by_version:
                    is_rematch = new.meeting == old.meeting or name == by_meeting
                    names[game] = by_version if is_rematch else by_meeting
                    target, self.others = id_of[names[game]], self.others + 1
                    shared.add(id_of[plain])
                elif verdict == Verdict.SUCCESSOR:
                    self.successors.setdefault(target, old.version if old else None)
                else:
                    self.differing |= {target} if verdict != Verdict.DUPLICATE else set()
                    continue
            held[target], holders[target] = new, game
        self.follower.marks.share(shared)
        self._rename(tabled, names, names.keys() - holders.values())

    def _rename(self, tabled: Tabled, names: dict[int, str], losers: set[int]) -> None:
        """The losers leave the tables, and their records are duplicates."""
        new, tables = {game: self._id(name) for game, name in names.items()}, tabled.tables
        game, own = pl.col("game_id"), pl.col("id")
        name = game.replace_strict(names, default=pl.col("source_game_id"), return_dtype=pl.String)
        tables["games"] = tables["games"].with_columns(source_game_id=name)
        for table in (each for each in tables if "game_id" in tables[each]):
            kept = tables[table].filter(~among(game, losers))
            tables[table] = kept.with_columns(game.replace(new))
        tabled.records = tabled.records.with_columns(
            own.replace(new), is_chosen=~among(own, losers)
        )
