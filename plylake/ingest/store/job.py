"""One run of `ingest`: read the corpus's files, map them in workers, and write the lake."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from plylake.ingest.corpora import Corpus
from plylake.ingest.filters import Filters
from plylake.ingest.logs.follower import Follower
from plylake.ingest.logs.logbook import Logbook
from plylake.ingest.namespaces import redactor_of, register_of
from plylake.ingest.parts import stop_if_hopeless
from plylake.ingest.pieces import tasks
from plylake.ingest.split_games.assembler import Assembler
from plylake.ingest.split_games.share_writer import ShareWriter
from plylake.ingest.store.tabulate import tabulate
from plylake.ingest.store.tally import SAMPLE_ROWS, Ingested, Tally
from plylake.ingest.store.task_writer import TaskWriter
from plylake.ingest.stream import Stream
from plylake.ingest.tables import Naming
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import read_ahead
from plylake.support.workers import spread
from plylake.warehouse.rules import note_rules
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import BatchWriter, dry_batch, new_batch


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

    @property
    def _secret(self) -> bytes:
        return self.workspace.secret() if self.workspace.exists() else b""

    def _commit(self, writer: BatchWriter) -> None:
        if self.max_rejects not in (None, 1) and not self.dry_run:
            raise _MustCommit
        writer.commit()

    def _store(self, writer: BatchWriter, followers: dict[Stream, Follower]) -> Tally:
        filters, tally, register = replace(self.filters), Tally(), None  # the copy counts from 0
        with progress.task(f"Ingesting {writer.source}") as advance:
            for stream, follower in followers.items():
                if not stream.plans or filters.is_full:
                    continue
                stream.may_give_up, mapping = self.max_rejects != 1, stream.mapping
                namespace = mapping.namespace or mapping.game
                naming = Naming(mapping.source, namespace, self._secret, mapping.ignore_case)
                register = register or register_of(self.workspace, mapping.game, naming)
                register.ignore_case = naming.ignore_case
                redactor, assembler = redactor_of(writer, naming), None
                options = {"replace": self.replace, "keep_names": self.keep_names}
                if mapping.is_split:
                    assembler = Assembler(writer, mapping, naming, redactor, follower, **options)
                storing = TaskWriter(
                    writer,
                    mapping,
                    follower,
                    ShareWriter(writer, assembler, follower.marks) if assembler else None,
                    register if naming.needs_register else None,
                    redactor,
                    tally,
                    partial(self._commit, writer),
                    **options,
                )
                given = read_ahead(tasks(stream.pieces(filters, advance, assembler)))
                for tabled in spread(partial(tabulate, mapping, naming, redactor), given, advance):
                    storing.add(tabled)
                    if stream.may_give_up:
                        stop_if_hopeless(tally.records, tally.first_reject)
                    if self.max_rejects is None:
                        writer.commit_if_due()
                storing.finish()
        return tally

    def _follow(self, writer: BatchWriter, stream: Stream) -> Follower:
        book = Logbook(writer, stream.mapping, self._secret)
        settings = (self.keep_names, writer.bans.lifted)
        follower = Follower(writer, stream, book, self.filters, settings, is_dry=self.dry_run)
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
        followers = {stream: self._follow(writer, stream) for stream in streams}
        labels = [label for each in followers.values() for label in each.labels]
        if sum(len(stream.plans) for stream in streams) == len(labels):  # none is passed over
            self.corpus.check(streams, self.paths)
        for stream in streams:
            stream.check()
        tally = self._store(writer, followers)
        earlier = sum((each.passed_over for each in followers.values()), Counter[str]())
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
        with new_batch(Workspace.create(workspace.root), corpus.game, corpus.source) as writer:
            writer.before_commit.append(partial(note_rules, workspace, corpus.game))
            writer.before_commit.append(partial(corpus.save, workspace))
            return self._write(writer, streams)

    def run(self) -> Ingested:
        try:
            if self.replace and self.max_rejects is not None and not self.dry_run:
                raise _MustCommit
            return self._run_once()
        except _MustCommit:
            replace(self, dry_run=True)._run_once()
            return replace(self, max_rejects=1)._run_once()
