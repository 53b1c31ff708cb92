"""Bring a corpus into the lake."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from dataclasses import replace as altered
from datetime import date
from functools import partial

from plylake.ingest import limits
from plylake.ingest.corpora import Corpus, load_corpus
from plylake.ingest.filters import Filters
from plylake.ingest.logs.following import Follower
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.namespaces import check_source, register_of
from plylake.ingest.pieces import tasks
from plylake.ingest.store.intake import Intake
from plylake.ingest.store.storing import Storing
from plylake.ingest.store.tabulating import tabulate
from plylake.ingest.stream import Stream
from plylake.ingest.tables import Naming
from plylake.rules.registry import checked_games
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import read_ahead
from plylake.support.workers import spread, using
from plylake.warehouse.batches import live_files
from plylake.warehouse.lake import BatchWriter, dry_batch, new_batch
from plylake.warehouse.rules import ON_REQUEST, REMEDY, goes_without_rules, has_rules
from plylake.warehouse.schema import Tables
from plylake.warehouse.workspace import Home, Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ingested:
    """What became of the records read. A record is a row, a line or a game, as the file has it."""

    stored: int = 0
    duplicates: int = 0
    filtered: int = 0
    rejected: int = 0
    games: int = field(default=0, compare=False)  # that the stored records make
    source: str = field(default="", compare=False)
    # The first rows that each table got, by its name.
    sample: Tables = field(default_factory=dict, compare=False, repr=False)
    replaced: int = field(default=0, compare=False)  # games or players, among those stored
    passed_over: int = field(default=0, compare=False)  # records counted from an earlier run

    @property
    def read(self) -> int:
        return self.stored + self.duplicates + self.filtered + self.rejected


def _check_source(workspace: Workspace, corpus: Corpus) -> None:
    check_source(workspace, corpus.game, corpus.source)
    if corpus.game not in checked_games() and has_rules(workspace, corpus.game):
        raise PlylakeError(
            f"In this workspace {corpus.game} is pgx's game, and its logs would be read without "
            "rules. Give the game another name in the mapping."
        )
    if corpus.game in ON_REQUEST and any(each.per != "player" for each in corpus.mappings):
        _check_rules(workspace, corpus)


def _check_rules(workspace: Workspace, corpus: Corpus) -> None:
    asks, has = not goes_without_rules(corpus.documents), has_rules(workspace, corpus.game)
    if asks != has and (asks or live_files(workspace, "games", corpus.game, "*")):
        remedy = "Set `use_rules: true`, or give another --home." if has else REMEDY
        raise PlylakeError(
            f"This workspace has games of {corpus.game} {'with' if has else 'without'} rules, and "
            f"cannot hold both kinds. {remedy}"
        )
    if has and not any("use_rules" in each for each in corpus.documents):
        log.warning(
            "%s is read as a game with no rules. To have its moves checked and judged, set "
            "`use_rules: true`.",
            corpus.game,
        )


def _first_reject(sample: Tables) -> str:
    shown = sample["rejects"].head(1).rows() if "rejects" in sample else []
    return "".join(" The first is {}, {}: {}.".format(*row) for row in shown)


def _stop_if_hopeless(intake: Intake) -> None:
    rejected = intake.counts["rejected"]
    read = rejected + sum(intake.counts[each] for each in ("stored", "duplicates", "filtered"))
    if limits.is_mostly_rejects(rejected, read):
        raise PlylakeError(
            f"{rejected:,} of the first {read:,} records are rejected, so the ingest stops."
            f"{_first_reject(intake.sample)} Check the file and the mapping. `--max-rejects 100%` "
            "reads on."
        )


def _check_rejects(counts: Ingested, most: float) -> None:
    # Filtered records are not looked at closely, so they would only water the share down.
    looked_at = counts.read - counts.filtered
    if counts.rejected > most * looked_at:
        raise PlylakeError(
            f"{counts.rejected:,} of {looked_at:,} records are rejected, which is more than "
            f"{100 * most:g}%, so nothing is stored.{_first_reject(counts.sample)}"
        )


class _MustCommit(Exception):
    """Before the end, so the share of rejects has to be found by a dry run."""


@dataclass(frozen=True)
class _Job:
    corpus: Corpus
    paths: Sequence[str | os.PathLike[str]]
    filters: Filters
    max_rejects: float | None
    keep_names: bool
    replace: bool
    dry_run: bool

    @contextmanager
    def writer(self, workspace: Workspace, streams: Sequence[Stream]) -> Iterator[BatchWriter]:
        game, source = self.corpus.game, self.corpus.source
        if not workspace.exists():  # a wrong file must not leave a workspace behind
            self.corpus.check(streams, self.paths)
        if not self.dry_run:
            Workspace.create(workspace.root)
        with (dry_batch if self.dry_run else new_batch)(workspace, game, source) as writer:
            yield writer

    def _naming(self, workspace: Workspace, mapping: Mapping) -> Naming:
        secret = workspace.secret() if workspace.exists() else b""
        namespace = mapping.namespace or self.corpus.game
        return Naming(self.corpus.source, namespace, secret, mapping.ignore_case)

    def _store(self, writer: BatchWriter, followers: dict[Stream, Follower]) -> Intake:
        filters, intake = self.filters, Intake(writer, keep_names=self.keep_names)
        register = None
        with progress.task(f"Ingesting {self.corpus.source}") as advance:
            for stream, follower in followers.items():
                if not stream.files:
                    continue
                stream.may_give_up = self.max_rejects != 1
                naming = self._naming(writer.workspace, stream.mapping)
                register = register or register_of(writer.workspace, writer.game, naming)
                register.ignore_case = naming.ignore_case
                storing = Storing(
                    intake, stream, follower, naming, register, self.replace, self._commit
                )
                given = read_ahead(tasks(stream.pieces(filters, advance)))
                for tabled in spread(partial(tabulate, naming, storing.redactor), given, advance):
                    storing.add(tabled)
                    if stream.may_give_up:
                        _stop_if_hopeless(intake)
                    if self.max_rejects is None:
                        writer.commit_if_due()
                storing.finish()
                if filters.limit == stream.taken:
                    break
                limit = filters.limit and filters.limit - stream.taken
                filters = altered(filters, skip=filters.skip - stream.skipped, limit=limit)
        return intake

    def _commit(self, writer: BatchWriter) -> None:
        if self.max_rejects not in (None, 1) and not self.dry_run:
            raise _MustCommit
        writer.commit()

    def run(self, workspace: Workspace) -> Ingested:
        corpus, streams = self.corpus, self.corpus.streams(self.paths)
        for stream in streams:
            self.filters.check(stream.mapping)
        with self.writer(workspace, streams) as writer:
            secret = workspace.secret() if workspace.exists() else b""
            settings = (self.keep_names, writer.bans.lifted)
            followers = {
                stream: Follower(
                    writer, stream, secret, self.filters, settings, is_dry=self.dry_run
                )
                for stream in streams
            }
            names = [name for each in followers.values() for name in each.labels.values()]
            for follower in followers.values():
                follower.plan(replace=self.replace)
            if sum(len(stream.files) for stream in streams) == len(names):
                corpus.check(streams, self.paths)
            for stream in streams:
                stream.check()
            if not self.dry_run:
                folder = workspace.mappings(corpus.game, corpus.source)
                writer.before_commit.append(partial(corpus.save, folder))
            intake = self._store(writer, followers)
            earlier = sum((each.passed_over for each in followers.values()), Counter[str]())
            intake.count_earlier(earlier, names)
            counts = Ingested(
                **intake.counts,
                source=corpus.source,
                sample=intake.sample,
                passed_over=earlier.total(),
            )
            if self.max_rejects is not None:
                _check_rejects(counts, self.max_rejects)
            intake.warn()
        return counts


def ingest(
    corpus: str | os.PathLike[str],
    *paths: str | os.PathLike[str],
    source: str | None = None,
    since: date | None = None,
    until: date | None = None,
    min_rating: float | None = None,
    max_rating: float | None = None,
    time_control: str | Sequence[str] = (),
    limit: int | None = None,
    skip: int = 0,
    max_rejects: float | None = None,
    keep_names: bool = False,
    dry_run: bool = False,
    replace: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    home: Home = None,
) -> Ingested:
    """Store the records in these files, folders and globs. Known ones add nothing.

    `corpus` is a built-in name or a mapping file. Nothing is stored if the share of rejects is
    above `max_rejects`, or with `dry_run`. Names are stored only as keyed hashes, unless
    `keep_names` also puts them in `players`. With `replace`, a record takes the place of a stored
    one that has its id and differs.
    """
    if max_rejects is not None and not 0 <= max_rejects <= 1:
        raise PlylakeError("The share of rejects must be from 0 to 1, such as 0.05 or 5%.")
    controls = (time_control,) if isinstance(time_control, str) else tuple(time_control)
    filters = Filters(since, until, min_rating, max_rating, controls, limit, skip)
    job = _Job(
        load_corpus(corpus, source), paths, filters, max_rejects, keep_names, replace, dry_run
    )
    workspace = Workspace.locate(home)
    _check_source(workspace, job.corpus)
    with using(workers, cluster):
        try:
            if replace and max_rejects is not None and not dry_run:
                raise _MustCommit
            counts = job.run(workspace)
        except _MustCommit:
            altered(job, dry_run=True).run(workspace)
            counts = altered(job, max_rejects=1).run(workspace)
    if controls and counts.filtered and not (counts.stored or counts.duplicates):
        log.warning("No game passes the filters. A time control is like 600+0, or blitz.")
    return counts
