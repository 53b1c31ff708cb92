"""Who is who in a namespace.

Whoever first has a name gets the name's own id. A bot with a person's name, or an account that
differs from another only in case, gets a second one. Each source lists in `spellings` the ids that
it uses, as hashes, so the answer is the same in every file and run.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from plylake.support import notices
from plylake.support.errors import PlylakeError
from plylake.support.files import stamp_of
from plylake.support.names import Shape, are_one_player, shape_of, straightened
from plylake.support.ranges import size_of
from plylake.support.runs import has_repeats
from plylake.warehouse import ids
from plylake.warehouse.bans import erased_players
from plylake.warehouse.batches import among, live_files, part_of, read_columns
from plylake.warehouse.commits import reading
from plylake.warehouse.schema import TableName
from plylake.warehouse.workspace import Workspace

log = notices.logger(__name__)

# These sites give each name to one account, bot or person, in whatever case.
ONE_ACCOUNT_A_NAME = ("lichess", "wof")
ANY_CASE = 0  # the `spelling_id` of a name whose case does not count, or is not known
SHARE_OF_IDS = 0.25  # of random spellings, in a column of ids
SMALL_FILE, SMALL_FILES_KEPT = 2**16, 256  # bytes, and files

_STORED = ("name_id", "spelling_id", "shape", "is_agent", "own_id")
_KEY = ["name_id", "spelling_id", "is_agent"]


class Claim(NamedTuple):
    name_id: int
    spelling_id: int
    shape: int
    is_agent: bool | None  # None in a list that does not say
    player_id: int
    source: str


CLAIMS = pl.Schema(
    dict.fromkeys(Claim._fields, pl.Int64()) | {"is_agent": pl.Boolean(), "source": pl.String()}
)


def _as_claims(rows: pl.DataFrame, source: str, **columns: str | int | pl.Expr) -> pl.DataFrame:
    return rows.with_columns(source=pl.lit(source), **columns).select(CLAIMS.names()).cast(CLAIMS)


def _claims_in(path: Path) -> pl.DataFrame:
    rows = read_columns([path], "spellings", _STORED)
    return _as_claims(rows, part_of(path.parents[1]), player_id=pl.coalesce("own_id", "name_id"))


@lru_cache(SMALL_FILES_KEPT)
def _small_claims(path: Path, _stamp: object) -> pl.DataFrame:
    return _claims_in(path)


def _read(files: Iterable[Path]) -> pl.DataFrame:
    """A server reads them for every request, and has a small file from each of the last."""
    parts = (
        _small_claims(path, stamp_of(path)) if size_of(path) < SMALL_FILE else _claims_in(path)
        for path in files
    )
    return pl.concat([pl.DataFrame(schema=CLAIMS), *parts], rechunk=True)


def _in_any_case(players: pl.DataFrame, source: str) -> pl.DataFrame:
    known = players.drop_nulls("player_id").unique(maintain_order=True)
    return _as_claims(known, source, name_id="player_id", spelling_id=ANY_CASE, shape=Shape.WORDS)


def stored_claims(workspace: Workspace) -> pl.DataFrame:
    """Of every namespace. An erased player's hold even after their source has been removed."""
    with reading(workspace):
        claims, erased = _read(live_files(workspace, "spellings")), erased_players(workspace)
    if not erased:
        return claims
    removed = _read(sorted(workspace.removed.glob("*/lake/*/*/*/spellings.parquet")))
    claims = pl.concat([claims, removed.filter(among(pl.col("player_id"), erased))])
    unlisted = pl.DataFrame({"player_id": list(erased)}).join(claims, "player_id", "anti")
    kinds = pl.DataFrame({"is_agent": [False, True]})
    return pl.concat([claims, _in_any_case(unlisted.join(kinds, how="cross"), "")])


def implied_claims(workspace: Workspace, game: str, source: str) -> pl.DataFrame:
    """Of a source in format 2, where a name had one id in any case, for a bot or a person."""

    def rows(table: TableName, *columns: str) -> pl.DataFrame:
        return read_columns(live_files(workspace, table, game, source), table, columns).unique()

    with reading(workspace):
        seated = rows("seats", "player_id", "is_agent")
        listed = pl.concat([rows("ratings", "player_id"), rows("telemetry", "player_id")])
    listed = listed.join(seated, "player_id", "anti")
    return _in_any_case(pl.concat([seated, listed], how="diagonal"), source)


def _second_id(claim: Claim) -> int:
    return ids.digest(claim.name_id, claim.spelling_id, bool(claim.is_agent))


class Register:
    """Gives one source's names their ids."""

    def __init__(
        self,
        source: str,
        claims: pl.DataFrame | None = None,
        *,
        ignore_case: bool | None = None,
        is_final: bool = True,
    ) -> None:
        """One that is not final keeps doubtful names apart, for another to decide."""
        self._source, self.ignore_case, self._is_final = source, ignore_case, is_final
        self._claims = pl.DataFrame(schema=CLAIMS) if claims is None else claims
        self._among_ids = False
        self._unsaved: list[pl.DataFrame] = []
        self._warned: set[str] = set()

    def _warn(self, message: str, *values: object) -> None:
        if self._is_final and message not in self._warned:
            self._warned.add(message)
            log.warning(message, *values)

    def _kin_of_listed(self, new: Claim, name: str, others: list[Claim]) -> list[Claim]:
        seated = [each for each in others if each.is_agent is not None]
        near = [each for each in seated if each.source == self._source]
        bots, people = ([x for x in near or seated if x.is_agent is y] for y in (True, False))
        is_shared = {each.player_id for each in bots} & {each.player_id for each in people}
        if bots and not is_shared and (people or (not near and new.shape == Shape.COUNTED)):
            raise PlylakeError(
                f"{self._source} lists {name!r}, and a bot in {bots[0].source} has the same id. "
                "Set `agent: false` in the list's mapping if it is of people, or `agent: true` if "
                "it is of bots."
            )
        return near or seated or others

    def _kin(self, new: Claim, name: str, others: list[Claim]) -> list[Claim]:
        """Those who may be this player, if case does not part them."""
        if new.is_agent is None:
            return self._kin_of_listed(new, name, others)
        if alike := [each for each in others if each.is_agent == new.is_agent]:
            return alike
        taken = {each.player_id for each in others if each.is_agent is not None}
        listed = [each for each in others if each.is_agent is None]
        free = [each for each in listed if each.player_id not in taken]
        is_near = any(each.source == self._source for each in free)
        if new.is_agent and free and new.shape == Shape.COUNTED and not is_near:
            free = []
        if listed and not free:
            self._warn(
                "A bot and a person may have the same id, such as %r, and the list in %s was taken "
                "to be of %s. If it is not, remove it, set `agent` in its mapping and ingest it.",
                name,
                listed[0].source,
                "people" if new.is_agent else "bots",
            )
        return free

    def _same_player(self, new: Claim, name: str, kin: list[Claim]) -> Claim | None:
        if same := [each for each in kin if each.spelling_id == new.spelling_id]:
            return same[0]
        if self.ignore_case or not kin:
            return kin[0] if kin else None
        spelt = [each for each in kin if each.spelling_id != ANY_CASE]
        unspelt = next((each for each in kin if each.spelling_id == ANY_CASE), None)
        if self.ignore_case is False:
            return None if spelt else unspelt
        verdicts = [are_one_player(new.shape, x.shape, among_ids=self._among_ids) for x in spelt]
        if unspelt and not all(verdicts):
            self._warn(
                "%r and an id that differs from it only in case are one player in the lake, and "
                "stay so. To part them, set `ignore_case: false` and ingest with --replace.",
                name,
            )
        if unspelt or any(verdicts):
            return unspelt or spelt[verdicts.index(True)]
        if None in verdicts and self._is_final:
            raise PlylakeError(
                f"{name!r} in {self._source} differs only in case from another player's id. Set "
                "`ignore_case: false` in the mapping if they are two accounts, or "
                "`ignore_case: true` if they are one."
            )
        return None

    def _settled(self, contested: pl.DataFrame, known: pl.DataFrame) -> list[int]:
        by_name = defaultdict(list)
        for claim in map(Claim._make, known.iter_rows()):
            by_name[claim.name_id].append(claim)
        found = []
        for name, *fields in contested.select("name", *Claim._fields).iter_rows():
            new = Claim(*fields)
            others = by_name[new.name_id]
            if same := self._same_player(new, name, self._kin(new, name, others)):
                new = new._replace(player_id=same.player_id)
            elif any(each.player_id == new.name_id for each in others):
                new = new._replace(player_id=_second_id(new))
            others.append(new)
            found.append(new.player_id)
        return found

    def player_ids(self, names: pl.DataFrame) -> pl.Series:
        """For each row, which has `name` and the first four fields of a claim.

        `former_id` is what format 2 made of a curly apostrophe. It holds if the lake has it.
        """
        if names["former_id"].count():
            is_known = pl.col("former_id").is_in(self._claims["name_id"].implode())
            names = names.with_columns(
                name_id=pl.when(is_known).then("former_id").otherwise("name_id")
            )
        known = self._claims.filter(pl.col("name_id").is_in(names["name_id"].implode()))
        shapes = names["shape"]
        self._among_ids |= bool((shapes == Shape.RANDOM).sum() > max(2, SHARE_OF_IDS * len(shapes)))
        if known.is_empty() and names["name_id"].n_unique() == len(names):  # nobody has a rival
            self.add(
                names.with_columns(player_id="name_id", source=pl.lit(self._source))[CLAIMS.names()]
            )
            return names["name_id"].alias("player_id")
        own = known.filter(source=self._source).select(*_KEY, "player_id")
        if has_repeats(own["name_id"].to_numpy()):
            own = own.unique(_KEY, keep="first")
        found = names[_KEY].join(own, _KEY, "left", nulls_equal=True, maintain_order="left")
        if not found["player_id"].has_nulls():
            return found["player_id"]
        new = names.filter(found["player_id"].is_null()).unique(
            _KEY, keep="first", maintain_order=True
        )
        new = new.with_columns(player_id="name_id", source=pl.lit(self._source))
        is_contested = pl.col("name_id").is_in(known["name_id"].implode())
        is_contested |= pl.col("name_id").is_duplicated()
        if len(contested := new.filter(is_contested)):
            settled = pl.Series(self._settled(contested, known), dtype=pl.Int64)
            new = pl.concat([new.filter(~is_contested), contested.with_columns(player_id=settled)])
        self.add(new.select(CLAIMS.names()))
        given = names[_KEY].join(new, _KEY, "left", nulls_equal=True, maintain_order="left")
        return found["player_id"].fill_null(given["player_id"])

    def add(self, claims: pl.DataFrame) -> None:
        """The source's own."""
        if len(claims):
            self._claims = pl.concat([self._claims, claims], rechunk=False)
            self._unsaved.append(claims)

    def unsaved(self) -> pl.DataFrame:
        """Rows for `spellings`, each given once."""
        claims, self._unsaved = pl.concat([pl.DataFrame(schema=CLAIMS), *self._unsaved]), []
        own = pl.when(pl.col("player_id") != pl.col("name_id")).then("player_id")
        return claims.with_columns(own_id=own).select(_STORED)


class Directory:
    """Finds the players that a name stands for."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _claims(self) -> pl.DataFrame:
        return stored_claims(self._workspace).sort("name_id", maintain_order=True)

    @cached_property
    def _secret(self) -> bytes:
        return self._workspace.secret()

    def player_ids(
        self, namespace: str, name: str, *, source: str | None = None, agent: bool | None = None
    ) -> Sequence[int]:
        """At least one, and a person's before a bot's, unless `source` has only the bot."""
        name_id, known = ids.player_id(self._secret, namespace, name), self._claims["name_id"]
        if (plain := straightened(name)) != name and name_id not in known:
            straight = ids.player_id(self._secret, namespace, plain)
            name_id = straight if straight in known else name_id
        start, end = known.search_sorted(name_id, "left"), known.search_sorted(name_id, "right")
        claims = list(map(Claim._make, self._claims[start:end].iter_rows()))
        claims.sort(key=lambda each: (each.source != source, each.is_agent is not False))
        claims = [x for x in claims if agent is None or x.is_agent in (agent, None)]
        if start == end:
            return [name_id]
        spelling, shape = ids.spelling_id(self._secret, namespace, name), shape_of(name)
        fitting = [each for each in claims if each.spelling_id == spelling] or [
            each
            for each in claims
            if each.spelling_id == ANY_CASE or are_one_player(shape, each.shape, among_ids=False)
        ]
        is_open = len({each.player_id for each in fitting}) > len({x.is_agent for x in fitting})
        if is_open or not fitting:
            return [_second_id(Claim(name_id, spelling, shape, agent, name_id, ""))]
        return list(dict.fromkeys(each.player_id for each in fitting))

    def name_ids(self, players: Iterable[int]) -> frozenset[int]:
        wanted = set(players)
        claims = self._claims.filter(among(pl.col("player_id"), wanted))
        return frozenset(wanted.union(claims["name_id"]))
