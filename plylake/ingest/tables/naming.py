"""How one source's games and players get their ids."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import polars as pl

from plylake.rules.records import GameRecords
from plylake.support.coding import distinct_rows, distinct_texts
from plylake.support.names import LETTERS_ONLY, PLAIN_NAME, Shape, shape_of, straightened
from plylake.support.texts import copied
from plylake.warehouse import ids
from plylake.warehouse.redaction import AS_A_SEAL, SEAL, SEALED
from plylake.warehouse.register import ANY_CASE, ONE_ACCOUNT_A_NAME, Register

MOST_HASHED = 200_000

_SPELT = dict.fromkeys(SEALED, pl.Int64)
_WHO = ["name", "is_agent"]


def _none_hashed() -> list[pl.DataFrame]:
    """A list of one, in which threads can replace the frame."""
    return [pl.DataFrame(schema={**_SPELT, "name": pl.String})]


@dataclass(frozen=True)
class Naming:
    source: str
    namespace: str
    secret: bytes
    ignore_case: bool | None = None
    known: Register | None = None  # without it, only the names at hand are told apart
    # Every task of an ingest meets the same names, and they are slow to hash.
    hashed: list[pl.DataFrame] = field(default_factory=_none_hashed, compare=False, repr=False)

    @property
    def needs_register(self) -> bool:
        return self.namespace not in ONE_ACCOUNT_A_NAME

    def game_ids(self, game: str, source_game_ids: pl.Series) -> pl.Series:
        return ids.game_ids(game, self.source, source_game_ids)

    def player_ids(self, names: pl.Series) -> pl.Series:
        """Where no two players can have one name, as on a ladder."""
        known = names.drop_nulls().unique().to_list()
        hashes = [ids.player_id(self.secret, self.namespace, name) for name in known]
        places = names.cast(pl.String).cast(pl.Enum(known)).to_physical()
        return pl.Series(names.name, hashes, pl.Int64).gather(places)

    def with_player_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(player_id=self.player_ids(rows["name"]))

    def _spelt(self, name: str) -> tuple[int, ...]:
        if name[:1] == SEAL and len(numbers := name[1:].split()) == len(_SPELT):
            return tuple(map(int, numbers))
        if not self.needs_register:
            return ids.player_id(self.secret, self.namespace, name), ANY_CASE, Shape.WORDS
        name = straightened(name)
        name_id = ids.player_id(self.secret, self.namespace, name)
        if self.ignore_case:
            return name_id, ANY_CASE, Shape.COUNTED if name.isdigit() else Shape.WORDS
        return name_id, ids.spelling_id(self.secret, self.namespace, name), shape_of(name)

    def _are_plain(self, names: pl.Series) -> pl.Series:
        return names.str.contains(PLAIN_NAME) & (self.namespace not in LETTERS_ONLY)

    def _plainly_spelt(self, names: pl.Series) -> pl.DataFrame:
        """The same for a column of plain names."""
        spelling, shape = pl.lit(ANY_CASE), pl.lit(int(Shape.WORDS))
        if self.needs_register and self.ignore_case:
            shape = (
                pl.when(names.str.contains("^[0-9]+$")).then(int(Shape.COUNTED)).otherwise(shape)
            )
        elif self.needs_register:
            spelling = pl.lit(ids.plain_spelling_ids(self.secret, self.namespace, names))
            shape = pl.lit(pl.Series(list(map(shape_of, names.to_list())), dtype=pl.Int64))
        name_ids = ids.plain_player_ids(self.secret, self.namespace, names)
        rows = name_ids.to_frame("name_id").with_columns(spelling_id=spelling, shape=shape)
        return rows.cast(pl.Int64).with_columns(names)

    def spelt(self, names: pl.Series) -> pl.DataFrame:
        """Each distinct `name`, with its `name_id`, `spelling_id` and `shape`."""
        return self.hashes_of(names.cast(pl.String).drop_nulls().unique(maintain_order=True))

    def hashes_of(self, names: pl.Series) -> pl.DataFrame:
        """The same, of names that are distinct already."""
        distinct = names.to_frame("name")
        if not self.needs_register and self._are_plain(names).all():  # quicker than looking them up
            return self._plainly_spelt(distinct["name"])
        found = distinct.join(known := self.hashed[0], "name", "left", maintain_order="left")
        if len(new := found["name"].filter(found["name_id"].is_null())):
            new = copied(new)
            is_plain = self._are_plain(new)
            others = new.filter(~is_plain)
            hashes = pl.DataFrame(list(map(self._spelt, others.to_list())), _SPELT, orient="row")
            fresh = self._plainly_spelt(new.filter(is_plain)).vstack(hashes.with_columns(others))
            if len(known) < MOST_HASHED:
                self.hashed[0] = pl.concat([known, fresh], rechunk=True)
            found = found.update(fresh, on="name")
        return found[known.columns]

    def sealed(self, names: pl.Series) -> pl.DataFrame:
        """Distinct names' hashes, with a `seal` that stands for the name and does not show it."""
        return self.hashes_of(names).with_columns(seal=AS_A_SEAL)

    def register(self, claims: pl.DataFrame | None = None, *, is_final: bool = True) -> Register:
        return Register(self.source, claims, ignore_case=self.ignore_case, is_final=is_final)

    def players(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
        """Each distinct `name` and `is_agent`, as it is spelt and with its `player_id`.

        And each row's place among those.
        """
        names, places = distinct_texts(rows["name"].cast(pl.String))
        players, kinds = self.hashes_of(names), rows["is_agent"]
        if kinds.n_unique() == 1:
            players = players.with_columns(is_agent=pl.lit(kinds[0], pl.Boolean))
        else:
            known, places = distinct_rows(pl.DataFrame({"place": places, "is_agent": kinds}))
            is_named = known["place"].is_not_null()
            places, known = (
                (is_named.cum_sum().set(~is_named, None) - 1)[places],
                known.filter(is_named),
            )
            players = players[known["place"]].with_columns(known["is_agent"])
        odd, former_id = (
            players["name"].filter(~players["name"].str.contains(PLAIN_NAME)),
            pl.lit(None),
        )
        if curly := [x for x in odd.to_list() if straightened(x) != x]:
            former = dict(zip(curly, self.player_ids(pl.Series(curly)), strict=True))
            former_id = pl.col("name").replace_strict(former, default=None, return_dtype=pl.Int64)
        players = players.with_columns(former_id=former_id.cast(pl.Int64))
        register = self.known or self.register()
        found = register.player_ids(players) if self.needs_register else players["name_id"]
        return players.with_columns(player_id=found), places

    def identified(self, records: GameRecords) -> tuple[GameRecords, pl.DataFrame | None]:
        """With `player_id` beside each name and `winner_id` beside `winner`; and the players."""
        named = {
            part: rows
            for part in ("seats", "moves")
            if (rows := getattr(records, part)) is not None and "name" in rows
        }
        if any("player_id" in rows for rows in named.values()):
            return records, None
        if not named:
            games = records.games.with_columns(winner_id=pl.lit(None, pl.Int64))
            return replace(records, games=games), None
        who = _with_kinds(named)
        everybody = pl.concat(who.values())
        players, places = self.players(everybody)
        seated, changes = players["player_id"].gather(places), {}
        for part, rows in named.items():
            changes[part], seated = rows.with_columns(seated[: len(rows)]), seated[len(rows) :]
        if "winner" in records.games:
            found = everybody.hstack(
                players["name_id", "player_id"].select(pl.all().gather(places))
            )
            winners = _winners(records.games, found.unique(), self.spelt)
            changes["games"] = records.games.with_columns(winner_id=winners)
        return replace(records, **changes), players


def _with_kinds(named: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """`row`, `name` and `is_agent`, which a game may state for a seat or for its moves."""
    unstated = pl.lit(None, pl.Boolean)
    who = {
        part: rows.select(
            pl.col("row").cast(pl.Int64),
            pl.col("name").cast(pl.String),
            is_agent="is_agent" if "is_agent" in rows else unstated,
        )
        for part, rows in named.items()
    }
    if "moves" in who and (stated := pl.concat(who.values()).drop_nulls())["is_agent"].any():
        bots = stated.group_by("row", "name").agg(is_bot=pl.col("is_agent").all())
        for part, rows in who.items():
            told = rows.join(bots, ["row", "name"], "left", maintain_order="left")
            who[part] = told.select("row", "name", pl.coalesce("is_agent", "is_bot"))
    return {
        part: rows.with_columns(pl.col("is_agent").fill_null(False)) for part, rows in who.items()
    }


def _winners(
    games: pl.DataFrame, players: pl.DataFrame, spelt: Callable[[pl.Series], pl.DataFrame]
) -> pl.Series:
    """The one player of each game who has the winner's name, in its own case if there are two."""
    winners = games.select(row=pl.int_range(pl.len()), winner=pl.col("winner").cast(pl.String))
    others = games["winner"].filter(~winners["winner"].is_in(players["name"].implode()))
    hashes = pl.concat(each.select("name_id", winner="name") for each in (players, spelt(others)))
    fitting = winners.join(hashes.unique(), "winner").join(players, ["row", "name_id"])
    is_exact = pl.col("name") == pl.col("winner")
    fitting = fitting.filter(is_exact == is_exact.any().over("row"))
    sole = fitting.select("row", "player_id").unique().unique("row", keep="none")
    return winners.join(sole, "row", "left", maintain_order="left")["player_id"]
