"""One file's games as the lake's tables, in memory and with no labels, for `estimate`.

Its mapping is recognised by the file's format, its name, its columns and how it begins.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import polars as pl

from plylake.ingest.corpora import built_in_corpora, file_patterns, load_corpus, saved_copies
from plylake.ingest.file_reader import FileReader, Plan
from plylake.ingest.files import DataFile, find_files
from plylake.ingest.filters import Filters
from plylake.ingest.formats import patterns_of
from plylake.ingest.mapping.spec import Mapping, Mover
from plylake.ingest.mapping.values import MissingColumn
from plylake.ingest.pieces import (
    Part,
    joined,
    outcomes_in,
    refused_games,
    rejects_among,
    stop_if_hopeless,
)
from plylake.ingest.readers.base import POSITION, Options, column_key
from plylake.ingest.readers.lines import OfGames
from plylake.ingest.stream import Stream
from plylake.ingest.tables import Naming, game_tables
from plylake.ingest.text import pieces
from plylake.rules.records import GameRecords
from plylake.rules.registry import get_game, spec_of
from plylake.support import notices
from plylake.support.errors import PlylakeError
from plylake.warehouse.rules import has_rules
from plylake.warehouse.schema import Tables
from plylake.warehouse.workspace import Workspace

log = notices.logger(__name__)

REJECTS_SHOWN = 10
SIGNED_CHARACTERS = 2**16  # at a file's start, in which a `signature` is looked for

Spec = TypeVar("Spec", bound=Mover)

_LABELS = ("family", "match")
_RESULTS = ("rating", "score", "payoff", "place", "winner", "winning_seat", "mode", "quit")
_A_COLUMN = re.compile(r"(?i)(?!true$|false$)\w+")

# The workspace's mappings of people come first, since it is people who are estimated.
OF_PEOPLE, OF_BOTS, BUILT_IN, OF_LISTS, BARE_MOVES = range(5)


class Candidate(NamedTuple):
    name: str  # as --mapping takes it
    mapping: Mapping
    tier: int = 0  # of those that fit, the lowest is meant
    age: int = 0  # how many of its source's saved copies were used after it

    def outdates(self, other: "Candidate") -> bool:
        """Whether it is a later edit of the same mapping."""
        own, theirs = self.mapping, other.mapping
        return self.age < other.age and (own.source, own.per) == (theirs.source, theirs.per)


@dataclass
class Fit:
    candidate: Candidate
    is_named: bool  # the file is named as the mapping's are
    columns: frozenset[str]  # of the file's own, that the mapping uses
    signature: int  # 1 if the file has the mapping's, -1 if not, 0 if there is none
    error: PlylakeError | None = None  # why the mapping cannot read the file

    @property
    def is_likely(self) -> bool:
        return not self.error and (self.is_named or bool(self.columns))

    @property
    def rank(self) -> tuple[bool, int, int]:
        """The best is the lowest."""
        return not self.is_likely, self.candidate.tier, -self.signature


def _signature(file: DataFile, mapping: Mapping) -> int:
    if not mapping.signature:
        return 0
    with suppress(PlylakeError):  # it is not text
        start = next(pieces(file, mapping.encoding))[:SIGNED_CHARACTERS]
        return 1 if re.search(mapping.signature, start) else -1
    return -1


def _fit(file: DataFile, candidate: Candidate) -> Fit:
    mapping = candidate.mapping
    is_named = any(map(file.matches, patterns_of(mapping.format)))
    try:
        reader = FileReader(Plan(file, file.name), mapping)
    except PlylakeError as error:
        return Fit(candidate, is_named, frozenset(), 0, error)
    # A reader's own columns say nothing of the file.
    columns = set(reader.first.rows.columns if reader.first else ())
    columns -= {x for x in columns if x.startswith("_") or x in reader.format.derived_columns}
    used = mapping.wanted.intersection(map(column_key, columns))
    return Fit(candidate, is_named, used, _signature(file, mapping))


def fits_of(file: DataFile, candidates: Iterable[Candidate]) -> list[Fit]:
    """The best first."""
    fits = (_fit(file, each) for each in candidates)
    return sorted(fits, key=lambda each: (each.rank, -len(each.columns)))


def _unlabelled(mapping: Mapping, file: DataFile, with_results: bool) -> Mapping:
    """For new players' logs, which may have no ratings and no results yet.

    A join goes too if its file is not there, as it may have been only for the labels.
    Results come with the ratings that are there, since beating a rated player says the most. A
    column that marks bots stays too, since it tells a bot from a person with the same id.
    """
    # A game with rules may have its losses from evaluations, which are no features themselves.
    hidden = [] if mapping.has_rules else mapping.hidden
    unwanted = _LABELS if with_results else (*_LABELS, *_RESULTS)
    needed = {*spec_of(mapping.game).judged_tags, *["mode"] * with_results}
    tags = {name: each for name, each in mapping.tags.items() if name in needed}
    asides = [mapping.mode, *(x for y in mapping.seat_specs for x in (y.rating, y.quit))]
    optional = [each.column for each in (*asides * with_results, *tags.values()) if each]

    def stripped(spec: Spec) -> Spec:
        changes: dict[str, Any] = {key: None for key in unwanted if hasattr(spec, key)}
        changes["telemetry"] = {name: x for name, x in spec.telemetry.items() if name not in hidden}
        if spec.agent and _A_COLUMN.fullmatch(spec.agent.column or ""):
            optional.append(spec.agent.column)
        else:
            changes["agent"] = None
        return spec.model_copy(update=changes)

    changes: dict[str, Any] = {
        "tags": tags,
        "seats": list(map(stripped, mapping.seats)),
        "moves": mapping.moves and stripped(mapping.moves),
        "join": [each for each in mapping.join if any(map(file.beside, each.files))],
    }
    bare = stripped(mapping)
    changes["optional"] = [*mapping.optional, *filter(None, optional)]
    return bare.model_copy(update=changes)


class _Games(NamedTuple):
    tables: Tables
    rejects: pl.DataFrame
    warnings: list[str]

    def says_the_same_as(self, other: "_Games") -> bool:
        """But for ids, which no estimate depends on."""
        ids = pl.selectors.ends_with("_id")
        return self.tables.keys() == other.tables.keys() and all(
            rows.drop(ids).equals(other.tables[name].drop(ids))
            for name, rows in self.tables.items()
        )


class _BareMoves(Mapping):
    @property
    def has_rules(self) -> bool:
        return True

    def options(self, wanted: frozenset[str]) -> Options:
        return OfGames(self.encoding, game=get_game(self.game))


def _candidates(game: str, workspace: Workspace) -> Iterator[Candidate]:
    for folder in sorted(workspace.mappings(game).glob("*/")):
        for age, path in enumerate(saved_copies(folder)):
            for mapping in load_corpus(path, workspace=workspace).mappings:
                has_bots = any(seat.agent for seat in mapping.seat_specs)
                yield Candidate(str(path), mapping, OF_BOTS if has_bots else OF_PEOPLE, age)
    if has_rules(workspace, game):
        keys = {"format": "lines", "id": POSITION, "moves": "line", "winning_seat": "result"}
        bare = _BareMoves.model_validate(keys | {"game": game, "source": "file"})
        yield Candidate("", bare, BARE_MOVES)
    for name, corpus in built_in_corpora(game).items():
        yield from (Candidate(name, each, BUILT_IN) for each in corpus.mappings)


def _with_everybody_named(tables: Tables, records: GameRecords, naming: Naming) -> Tables:
    """A player with no name is called LINE:SEAT."""
    lines = records.games.select("source_game_id", line=pl.col(POSITION).list.first())
    games = tables["games"].join(lines.unique("source_game_id", keep="first"), "source_game_id")
    seats = tables["seats"].filter(pl.col("player_id").is_null())
    seats = seats.join(games, "game_id", maintain_order="left")
    names = naming.with_player_ids(
        seats.select("game_id", "seat", name=pl.format("{}:{}", "line", "seat"))
    )
    players = pl.concat([tables["players"], names["player_id", "name"]], how="diagonal")
    named: Tables = {"players": players}
    ids = names.select("game_id", "seat", unnamed="player_id")
    for table in tables.keys() & {"seats", "moves", "telemetry"}:
        rows = tables[table].join(ids, ["game_id", "seat"], "left", maintain_order="left")
        named[table] = rows.with_columns(pl.coalesce("player_id", "unnamed")).drop("unnamed")
    return tables | named


def _as_players(tables: Tables) -> Tables:
    """Bots are read as anybody is. One that has a person's name is called NAME (bot)."""
    bots = tables["seats"].filter("is_agent")["player_id"].implode()
    name = pl.col("name")
    marked = pl.when(name.is_duplicated(), pl.col("player_id").is_in(bots)).then(name + " (bot)")
    players = tables["players"].with_columns(
        name=marked.otherwise(name), family=pl.lit(None, pl.String)
    )
    plain = {
        x: rows.with_columns(is_agent=False) for x, rows in tables.items() if "is_agent" in rows
    }
    return tables | plain | {"players": players}


def _parts(file: DataFile, mapping: Mapping) -> Iterator[Part]:
    counts = Counter[str]()
    for piece in Stream(mapping, [file], [file]).pieces(Filters(), lambda _: None):
        yield (part := piece.mapped())
        counts += outcomes_in(part.left_out)
        counts["sound"] += 0 if part.records is None else len(part.records)
        stop_if_hopeless(counts, f" It had reached {file.name}.")


def _read(file: DataFile, mapping: Mapping, with_results: bool, *warnings: str) -> _Games:
    if mapping.per == "player":
        Stream(mapping, [file], [file]).check()
        raise PlylakeError(f"{file.name} is a list of players, which has no games.")
    try:
        parts = list(_parts(file, _unlabelled(mapping, file, with_results)))
    except MissingColumn as error:
        # These may look at a result, which the file need not have.
        if error.key in ("where", "reject"):
            mapping = mapping.model_copy(update={error.key: None})
            lack = f"{file.name} lacks a column for `{error.key}`, so that is not applied."
            return _read(file, mapping, with_results, *warnings, lack)
        if not with_results:
            raise
        lack = f"{file.name} lacks a column for the results, so those it states are not used."
        return _read(file, mapping, False, *warnings, lack)
    whole, tables = joined(parts), Tables()
    left_out = whole.left_out
    if isinstance(records := whole.records, GameRecords) and len(records):
        naming = Naming("file", mapping.namespace or "", b"", mapping.ignore_case)
        tables, faults = game_tables(mapping.rules, records, naming, mapping.hidden)
        tables = _with_everybody_named(_as_players(tables), records, naming)
        left_out = left_out.vstack(refused_games(records.games, faults))
    rejects = rejects_among(left_out)
    if not tables or tables["games"].is_empty():
        first = " Record {1}: {2}.".format(*rejects.row(0)) if len(rejects) else ""
        raise PlylakeError(f"{file.name} has no game that can be read.{first}")
    return _Games(tables, rejects, [*warnings])


def _by_one_of(file: DataFile, rivals: Sequence[Fit], with_results: bool) -> _Games | None:
    """A mapping gives way to one that rejects less, or that uses its columns and more."""
    read: list[tuple[Fit, _Games]] = []
    for fit in rivals:
        if not any(fit.columns < other.columns and x.rejects.is_empty() for other, x in read):
            try:
                read.append((fit, _read(file, fit.candidate.mapping, with_results)))
            except PlylakeError as error:
                fit.error = error
    fewest = min((len(games.rejects) for _, games in read), default=0)
    best = [(fit.candidate.name, games) for fit, games in read if len(games.rejects) == fewest]
    if not all(games.says_the_same_as(best[0][1]) for _, games in best[1:]):
        raise PlylakeError(
            f"{file.name} fits several mappings, which read it differently: "
            f"{', '.join(name for name, _ in best)}. Choose one with --mapping."
        )
    return best[0][1] if best else None


def _remoteness(fit: Fit) -> tuple[bool, ...]:
    """The nearest mapping's complaint says the most. Any text has the column of bare moves, so
    those come after a mapping that finds its columns, and before one that finds none.
    """
    tier = fit.candidate.tier
    is_bare = tier == BARE_MOVES
    return not fit.is_named, is_bare or not fit.columns, not is_bare, tier in (BUILT_IN, OF_LISTS)


def _recognised(file: DataFile, candidates: Sequence[Candidate], with_results: bool) -> _Games:
    if len(candidates) == 1:
        return _read(file, candidates[0].mapping, with_results)
    fits = fits_of(file, candidates)
    while able := [x for x in fits if not x.error]:  # each that fails gets an error
        rivals = [x for x in able if x.rank == able[0].rank]
        latest = [x for x in rivals if not any(y.candidate.outdates(x.candidate) for y in rivals)]
        if games := _by_one_of(file, latest, with_results):
            return games
    raise next(fit.error for fit in sorted(fits, key=_remoteness) if fit.error)


def tables_in(
    game: str,
    path: Path,
    workspace: Workspace,
    mapping: str | os.PathLike[str] | None = None,
    *,
    with_results: bool = False,
    encoding: str | None = None,
) -> Tables:
    """Without `mapping`, the file may be in any form that a corpus of this game has."""
    if mapping:
        corpus = load_corpus(mapping, workspace=workspace)
        given = [Candidate(str(mapping), each) for each in corpus.mappings]
    else:
        given = list(_candidates(game, workspace))
    candidates = [
        Candidate(name, own.with_encoding(encoding), OF_LISTS if own.per == "player" else tier, age)
        for name, own, tier, age in given
        if own.game == game
    ]
    if not candidates:
        raise PlylakeError(f"No mapping of {game} is known. Give one with --mapping.")
    if path.is_dir():
        raise PlylakeError(f"{path} is not a file.")
    patterns = [x for _, own, *_ in candidates for x in file_patterns(own)]
    if len(files := find_files([path], patterns)) != 1:
        raise PlylakeError(f"{path} stands for {len(files)} files of games. Give one.")
    tables, rejects, warnings = _recognised(files[0], candidates, with_results)
    for warning in warnings:
        log.warning("%s", warning)
    for file, position, reason in rejects.head(REJECTS_SHOWN).iter_rows():
        log.warning("%s, record %d is left out: %s.", file, position, reason)
    if len(rejects) > REJECTS_SHOWN:
        log.warning("%d more records are left out.", len(rejects) - REJECTS_SHOWN)
    return tables | {"games": tables["games"].with_row_index("source_order")}
