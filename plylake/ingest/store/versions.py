"""Deciding what a game is whose id is taken: a duplicate, a fuller version or another game."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import polars as pl

from plylake.ingest.logs.marks import Marks
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.readers.base import POSITION
from plylake.ingest.store.outlines import Outline, outlines
from plylake.ingest.store.tabulating import REPEAT, Tabled
from plylake.warehouse import ids
from plylake.warehouse.keys import keyed_games
from plylake.warehouse.lake import BatchWriter
from plylake.warehouse.rewriting import among


class Verdict(Enum):
    DUPLICATE, SUCCESSOR, ANOTHER, DIFFERING = auto(), auto(), auto(), auto()


@dataclass
class Chosen:
    """A task with one game for each id."""

    tabled: Tabled
    keys: pl.DataFrame | None = None
    successors: dict[int, int | None] = field(default_factory=dict)  # and what each outdates
    differing: set[int] = field(default_factory=set)
    others: list[str] = field(default_factory=list)  # the ids of new games that shared one


@dataclass
class Versions:
    writer: BatchWriter
    marks: Marks
    commit: Callable[[], None]  # only what is committed can be read or replaced
    replace: bool
    is_gathered: bool  # from several rows, which have already been sorted into games
    ids_are_local: bool
    read_before: Mapping[str, int]  # by file, the last position
    awaited: Mapping[str, Collection[int]]  # by file, games that its old last record gave
    unended: Collection[int]  # games from any record that may have been half written
    grown: Collection[int]  # games whose rows have changed since they were stored

    def _game_id(self, name: str) -> int:
        return ids.game_id(self.writer.game, self.writer.source, name)

    def _stored(self, games: Collection[int]) -> dict[int, Outline | None]:
        """None for a game that a dry run has only counted."""
        if (known := self.writer.index.find(games))["batch"].has_nulls():
            self.commit()
        found = outlines(self.writer.stored_games(keys := known["key"].to_list()), keys)
        return {key: found.get(key) for key in keys}

    def _verdict(
        self,
        new: Outline,
        held: Outline | None,
        game: int,
        file: str,
        *,
        is_old: bool,
        is_local: bool,
    ) -> Verdict:
        if self.replace and is_local and held and not (is_old or self.is_gathered):
            return Verdict.ANOTHER if new.is_another_game(held) else Verdict.SUCCESSOR
        if self.replace or game in self.awaited.get(file, ()):
            return Verdict.SUCCESSOR
        if held is None:
            return Verdict.DIFFERING
        if (
            new.figure == held.figure
            or new.is_rounded(held)
            or (game, new.version) in self.marks.outdated
        ):
            return Verdict.DUPLICATE
        if new.begins(held) or (self.is_gathered and new.is_part_of(held)):
            return Verdict.DUPLICATE
        is_fuller = held.begins(new) or (self.is_gathered and held.is_part_of(new))
        is_fuller |= game in self.unended and held.is_cut_from(new)
        if is_fuller and game not in self.marks.corrected:
            return Verdict.SUCCESSOR
        is_another = new.is_another_game(held) or (is_local and new.is_unlike(held))
        return (
            Verdict.ANOTHER
            if is_another and not (is_old or self.is_gathered)
            else Verdict.DIFFERING
        )

    def _offered(self, tabled: Tabled, keys: pl.DataFrame) -> pl.DataFrame:
        """Each game, with the `name` and `key` that it asks for and what is `stored` there."""
        games = tabled.tables["games"].select(
            "game_id", name="source_game_id", figure=keys["figure"]
        )
        origins = tabled.records.unique("id", keep="first").select(FILE, POSITION, game_id="id")
        games = games.join(origins, "game_id", "left", maintain_order="left")
        asked = {
            x: y.partition(REPEAT)[0]
            for x, y in games.filter(pl.col("name").str.contains(REPEAT, literal=True))[
                "game_id", "name"
            ].iter_rows()
        }
        if tabled.former_ids:
            asked |= self._former(tabled.former_ids, asked)
        games = games.with_columns(
            name=pl.col("game_id").replace_strict(
                asked, default=pl.col("name"), return_dtype=pl.String
            )
            if asked
            else "name",
            key=pl.col("game_id").replace({x: self._game_id(y) for x, y in asked.items()}),
        )
        known = self.writer.index.find(games["key"].unique().to_list()).select(
            "key", stored="figure"
        )
        return games.join(known, "key", "left", maintain_order="left")

    def _former(self, former: Mapping[int, list[str]], asked: Mapping[int, str]) -> dict[int, str]:
        own = {x: self._game_id(asked[x]) if x in asked else x for x in former}
        keys = {name: self._game_id(name) for names in former.values() for name in names}
        known = {
            *self.writer.index.find([*own.values(), *keys.values()])["key"],
            *self.writer.bans.games,
        }
        unknown = (game for game in former if own[game] not in known)
        return {game: name for game in unknown for name in former[game] if keys[name] in known}

    def _local(self, games: pl.DataFrame) -> set[str]:
        """The files that count their own games. One that is mostly stored has only been edited."""
        if not self.ids_are_local:
            return set()
        held = pl.coalesce("stored", pl.col("figure").first().over("key"))
        known = games.with_columns(held=held).filter(
            pl.col("stored").is_not_null() | ~pl.col("key").is_first_distinct()
        )
        files = known.group_by(FILE).agg(same=(pl.col("held") == pl.col("figure")).mean())
        return set(files.filter(pl.col("same") <= 0.5)[FILE])

    def choose(self, tabled: Tabled) -> Chosen:
        if "games" not in tabled.tables:
            return Chosen(tabled)
        games = self._offered(tabled, keys := keyed_games(tabled.tables))
        key = pl.col("key")
        is_open = (key != pl.col("game_id")) | key.is_duplicated() | among(key, self.marks.shared)
        is_open |= (pl.col("stored") != pl.col("figure")) & ~among(key, self.grown)
        if (contested := games.filter(is_open)).is_empty():
            return Chosen(tabled, keys)
        chosen, local = Chosen(tabled), self._local(games)
        offered = outlines(tabled.tables, contested["game_id"].to_list())
        names = {
            game: [
                f"{name}~{x % 2**32:08x}" for x in (offered[game].version, offered[game].meeting)
            ]
            + [name]
            for game, name in contested["game_id", "name"].iter_rows()
        }
        id_of = {name: self._game_id(name) for each in names.values() for name in each}
        held, barred = self._stored(id_of.values()), self.writer.bans.erased_in(tabled.tables)
        targets, holders, shared = dict[int, str](), dict[int, int](), Counter[int]()
        for game, file, position in contested["game_id", FILE, POSITION].iter_rows():
            new, (by_version, by_meeting, plain) = offered[game], names[game]
            if game in barred:  # it must not take a place, or bar the game that has it
                targets[game] = plain + REPEAT + str(game)
                id_of[targets[game]] = self._game_id(targets[game])
                holders[id_of[targets[game]]] = game
                continue
            name = next(
                (x for x in names[game] if id_of[x] in held or id_of[x] in self.writer.bans.games),
                plain,
            )
            if (target := id_of[name]) in held:
                old = held[target]
                is_old = position is None or position <= self.read_before.get(file, 0)
                verdict = self._verdict(
                    new, old, target, file, is_old=is_old, is_local=file in local
                )
                if verdict == Verdict.ANOTHER and name != by_version:
                    assert old
                    name = (
                        by_version
                        if new.meeting == old.meeting or name == by_meeting
                        else by_meeting
                    )
                    chosen.others.append(name)
                    shared[id_of[plain]] += 1
                elif verdict == Verdict.SUCCESSOR:
                    chosen.successors.setdefault(target, old.version if old else None)
                else:
                    chosen.differing |= {target} if verdict != Verdict.DUPLICATE else set()
                    targets[game] = name
                    continue
            targets[game], held[id_of[name]], holders[id_of[name]] = name, new, game
        self.marks.share(shared)
        chosen.tabled = _renamed(tabled, targets, id_of, set(holders.values()))
        return chosen


def _renamed(
    tabled: Tabled, names: dict[int, str], id_of: dict[str, int], holders: set[int]
) -> Tabled:
    """Of the games in `names` only the holders stay. The others' records are duplicates."""
    new, losers = {game: id_of[name] for game, name in names.items()}, names.keys() - holders
    tables, game = dict(tabled.tables), pl.col("game_id")
    name = game.replace_strict(names, default=pl.col("source_game_id"), return_dtype=pl.String)
    tables["games"] = tables["games"].with_columns(source_game_id=name)
    for table, rows in tables.items():
        if "game_id" in rows:
            tables[table] = rows.filter(~among(game, losers)).with_columns(game.replace(new))
    own = pl.col("id")
    records = tabled.records.with_columns(own.replace(new), is_chosen=~among(own, losers))
    return replace(tabled, tables=tables, records=records)
