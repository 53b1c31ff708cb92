"""One run of `ingest`: read the corpus's files, map them in workers, and write the lake."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import polars as pl

from plylake.ingest.corpora import Corpus
from plylake.ingest.filters import Filters
from plylake.ingest.logs.follower import Follower
from plylake.ingest.logs.logbook import Logbook
from plylake.ingest.mapping.spec import FILE, Mapping
from plylake.ingest.namespaces import redactor_of, register_of
from plylake.ingest.pieces import OUTCOME, Tabled, rejects_among, stop_if_hopeless, tabulate, tasks
from plylake.ingest.readers.base import POSITION
from plylake.ingest.split_games.assembler import Assembler
from plylake.ingest.split_games.share_writer import ShareWriter
from plylake.ingest.store.id_clashes import IdClashes
from plylake.ingest.store.tally import SAMPLE_ROWS, Ingested, Tally
from plylake.ingest.stream import Stream
from plylake.ingest.tables import Naming
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.names import Shape, straightened
from plylake.support.stores import is_remote
from plylake.support.workers import cluster_sharing, led_by_a_worker, spread
from plylake.warehouse.batches import among, live_files, live_sources, read_columns
from plylake.warehouse.commits import reading
from plylake.warehouse.redaction import SEAL
from plylake.warehouse.register import Register
from plylake.warehouse.rules import note_rules
from plylake.warehouse.schema import Tables
from plylake.warehouse.turns import again_if_overtaken
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import BatchWriter, Replacing, dry_batch, new_batch

_TOO_LONG = "[0-9]{7}"  # for two sites to have given out the same number by chance


@dataclass
class SharedNumbers:
    """Two sources that each count their players from 1 need not mean the same people."""

    workspace: Workspace
    mapping: Mapping

    def _players(self, source: str) -> set[int]:
        files = live_files(self.workspace, "seats", self.mapping.game, source)
        return set(read_columns(files, "seats", ["player_id"])["player_id"].drop_nulls().unique())

    @cached_property
    def _taken(self) -> dict[int, str]:
        """The players of other sources, but for sources that already share some with this one."""
        game, source = self.mapping.game, self.mapping.source
        with reading(self.workspace):
            others = [y for x, y in live_sources(self.workspace) if x == game and y != source]
            own = self._players(source) if others else set()
            found = {each: self._players(each) for each in others}
        return {x: each for each, theirs in found.items() if own.isdisjoint(theirs) for x in theirs}

    def check(self, players: pl.DataFrame) -> None:
        """A list is left alone, since it is there to rate another source's players."""
        if self.mapping.namespace or self.mapping.per == "player":
            return
        if not (players["shape"] == Shape.COUNTED).any() or not self._taken:
            return
        counted = players.filter(~pl.col("name").str.contains(_TOO_LONG), shape=Shape.COUNTED)
        for name, player in counted["name", "player_id"].iter_rows():
            if player in self._taken:
                raise PlylakeError(
                    f"Both {self.mapping.source} and {self._taken[player]} have a player {name!r}. "
                    f"Set `namespace: {self.mapping.game}` in the mapping if a number means the "
                    f"same player in both, or `namespace: {self.mapping.source}` if each counts "
                    "its own."
                )


@dataclass
class TaskWriter:
    """It writes each task of a stream, and tells all who keep track of it."""

    job: "Job"
    follower: Follower
    naming: Naming
    register: Register
    tally: Tally

    def __post_init__(self) -> None:
        job, follower, naming = self.job, self.follower, self.naming
        self.writer, self.redactor = follower.writer, redactor_of(follower.writer, naming)
        self._numbers = SharedNumbers(self.writer.workspace, follower.mapping)
        self.assembler = self.shares = None
        if follower.mapping.is_split:
            self.assembler = Assembler(follower, naming, self.redactor, job.replace, job.keep_names)
            self.shares = ShareWriter(self.assembler)

    def _commit(self) -> None:
        if self.job.max_rejects not in (None, 1) and not self.job.dry_run:
            raise _MustCommit
        self.writer.commit()

    def _give_final_ids(self, tabled: Tabled, players: pl.DataFrame) -> None:
        """A worker cannot know the ids that the lake has given to players."""
        players = players.join(tabled.tables["players"], "player_id", "semi", maintain_order="left")
        players = players.with_columns(own="player_id", player_id=self.register.player_ids(players))
        self._numbers.check(players)
        self.writer.write("spellings", self.register.unsaved())
        changed = players.filter(pl.col("own") != pl.col("player_id"))["own", "player_id"]
        if changes := dict(changed.iter_rows()):
            final = pl.col("^player_id$").replace(changes)
            tabled.tables = {name: rows.with_columns(final) for name, rows in tabled.tables.items()}
            if "games" not in tabled.tables:
                tabled.records = tabled.records.with_columns(pl.col("id").replace(changes))

    def _without_names(self, tabled: Tabled) -> Tables:
        tables = dict(tabled.tables)
        if tables and not (self.job.keep_names or tables["players"]["family"].count()):
            tables["players"] = tables["players"].clear()
        elif tables:
            is_kept = self.job.keep_names | pl.col("family").is_not_null()
            kept = tables["players"].filter(is_kept, ~pl.col("name").str.starts_with(SEAL))
            names = pl.Series([straightened(each) for each in kept["name"]], dtype=pl.String)
            tables["players"] = kept.with_columns(name=names)
        if "games" in tables:
            tables["games"] = self.redactor.columns(tables["games"], "source_game_id")
        return tables | {"rejects": self.redactor.rejects(rejects_among(tabled.left_out))}

    def add(self, tabled: Tabled) -> None:
        writer, follower, replaces = self.writer, self.follower, self.job.replace
        if self.naming.needs_register and tabled.players is not None:
            self._give_final_ids(tabled, tabled.players)
        games, grown = set[int](), self.assembler.grown if self.assembler else set()
        clashes = IdClashes(writer, follower.mapping, follower, self._commit, replaces, grown)
        if "games" in tabled.tables:
            clashes.settle(tabled)
            games.update(tabled.tables["games"]["game_id"] if grown or replaces else ())
        giving_way = {*clashes.successors, *grown & games}
        giving_way.update(*map(follower.awaited, tabled.records[FILE].unique()))
        tables = self._without_names(tabled)
        added = writer.add(tables, Replacing(replaces, giving_way), clashes.keys)
        added.differing |= clashes.differing
        if replaces:
            corrected = sorted(added.replaced & games)
            follower.marks.correct([(game, clashes.successors.get(game)) for game in corrected])

        rejects = rejects_among(tabled.left_out).with_columns(added.offered["rejects"]["key"])
        rejects = follower.with_log_ids(rejects["file", "position", "key"])
        if self.shares:
            self.shares.note(tabled, added, rejects)
        else:
            follower.marks.reject(rejects["log_id", "position", "key"])
        barred = added.banned | writer.bans.games if "games" in tables else writer.bans.players
        outcome = pl.when(among(pl.col("id"), barred)).then(pl.lit("filtered"))
        sound = tabled.records.with_columns(outcome.fill_null("duplicates").alias(OUTCOME))
        outcomes = sound[FILE, POSITION, OUTCOME].vstack(tabled.left_out[FILE, POSITION, OUTCOME])
        follower.note(tabled, added, outcomes, rejects)
        self.tally.show("rejects", tables["rejects"], {})
        self.tally.add(tabled, added, outcomes)
        self.tally.doubts.update(differing=len(clashes.differing), others=clashes.others)

    def finish(self) -> None:
        if self.shares:
            self.shares.finish()
            self.tally.doubts += self.shares.assembler.doubts
        self.follower.finish()


class _MustCommit(Exception):
    """Before the end, so the share of rejects has to be found by a dry run."""


@dataclass(frozen=True)
class Job:
    workspace: Workspace
    corpus: Corpus
    paths: Sequence[str | os.PathLike[str]]
    filters: Filters
    max_rejects: float | None
    keep_names: bool
    replace: bool
    dry_run: bool
    _committed: Counter[str] = field(default_factory=Counter)  # by attempts that were overtaken

    @property
    def _secret(self) -> bytes:
        return self.workspace.secret() if self.workspace.exists() else b""

    def _store(self, writer: BatchWriter, followers: Sequence[Follower]) -> Tally:
        filters, tally, register = replace(self.filters), Tally(), None  # the copy counts from 0
        tally.take_over(self._committed)
        writer.after_commit.append(lambda: tally.hand_over(self._committed))
        with progress.task(f"Ingesting {writer.source}") as advance:
            for follower in followers:
                stream, mapping = follower.stream, follower.mapping
                if not stream.plans or filters.is_full:
                    continue
                stream.may_give_up = self.max_rejects != 1
                stream.has_past = not writer.index.began_empty or bool(writer.bans.games)
                namespace = mapping.namespace or mapping.game
                naming = Naming(mapping.source, namespace, self._secret, mapping.ignore_case)
                register = register or register_of(self.workspace, mapping.game, naming)
                register.ignore_case = naming.ignore_case
                storing = TaskWriter(self, follower, naming, register, tally)
                work = partial(tabulate, mapping, naming, storing.redactor)
                given = tasks(stream.pieces(filters, advance, storing.assembler))
                for tabled in spread(work, given, advance, feeds=True):
                    storing.add(tabled)
                    del tabled
                    if stream.may_give_up:
                        stop_if_hopeless(tally.records, tally.first_reject)
                    if self.max_rejects is None:
                        writer.commit_if_due()
                storing.finish()
        return tally

    def _follow(self, writer: BatchWriter, stream: Stream) -> Follower:
        book = Logbook(writer, stream.mapping, self._secret)
        settings = (self.keep_names, writer.bans.lifted)
        follower = Follower(stream, book, self.filters, settings, is_dry=self.dry_run)
        follower.resume(replace=self.replace)
        return follower

    def _check_rejects(self, tally: Tally) -> None:
        # Filtered records are not looked at closely, so they would only water the share down.
        rejected = tally.records["rejected"]
        looked_at = tally.records.total() - tally.records["filtered"]
        if self.max_rejects is not None and rejected > self.max_rejects * looked_at:
            raise PlylakeError(
                f"{rejected:,} of {looked_at:,} records are rejected, which is more than "
                f"{100 * self.max_rejects:g}%, so nothing is stored.{tally.first_reject}"
            )

    def _write(self, writer: BatchWriter, streams: Sequence[Stream]) -> Ingested:
        followers = [self._follow(writer, stream) for stream in streams]
        labels = [label for each in followers for label in each.labels]
        if sum(len(stream.plans) for stream in streams) == len(labels):  # none is passed over
            self.corpus.check(streams, self.paths)
        for stream in streams:
            stream.check()
        tally = self._store(writer, followers)
        earlier = sum((each.passed_over for each in followers), Counter[str]())
        tally.records += earlier
        if earlier["rejected"] and "rejects" not in tally.sample:
            rejects = writer.bookkeeping("rejects").filter(pl.col("file").is_in(labels))
            tally.sample["rejects"] = rejects.head(SAMPLE_ROWS).collect()
        self._check_rejects(tally)
        tally.warn()
        return tally.result(writer.source, earlier.total())

    def _run_once(self) -> Ingested:
        corpus, workspace, streams = self.corpus, self.workspace, self.corpus.streams(self.paths)
        for stream in streams:
            self.filters.check(stream.mapping)
        if not workspace.exists():  # a wrong file must not leave a workspace behind
            corpus.check(streams, self.paths)
        if self.dry_run:
            with dry_batch(workspace, corpus.game, corpus.source) as writer:
                return self._write(writer, streams)
        workspace.begin()
        with new_batch(workspace, corpus.game, corpus.source) as writer:
            writer.before_commit.append(partial(note_rules, workspace, corpus.game))
            writer.before_commit.append(partial(corpus.save, workspace))
            return self._write(writer, streams)

    def _run_here(self) -> Ingested:
        try:
            if self.replace and self.max_rejects is not None and not self.dry_run:
                raise _MustCommit
            return self._run_once()
        except _MustCommit:
            replace(self, dry_run=True)._run_once()
            return replace(self, max_rejects=1)._run_once()

    def _run_at(self, home: str, secret: bytes) -> Ingested:
        (workspace := Workspace.open(home)).use_secret(secret)
        return again_if_overtaken(workspace, replace(self, workspace=workspace)._run_here)

    def run(self) -> Ingested:
        """Between S3 and S3, a cluster needs nothing of this process."""
        workspace, corpus = self.workspace, self.corpus
        is_remote_only = workspace.in_store and all(map(is_remote, self.paths)) and not self.dry_run
        if not (is_remote_only and cluster_sharing(workspace.dealt)):
            return again_if_overtaken(workspace, self._run_here)
        if not workspace.exists():
            corpus.check(corpus.streams(self.paths), self.paths)
            workspace.begin()
        with progress.task(f"Ingesting {corpus.source} on the cluster"):
            return led_by_a_worker(partial(self._run_at, workspace.address, self._secret))
