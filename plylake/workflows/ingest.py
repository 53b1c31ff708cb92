"""Bring a corpus into the lake."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date

import polars as pl

from plylake.games import CHECKED
from plylake.ingest.corpora import Corpus, load_corpus
from plylake.ingest.filters import Filters
from plylake.ingest.parts import Part
from plylake.ingest.stream import Stream
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.lake import BatchWriter, new_batch
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.assets import has_rules
from plylake.workflows.intake import Intake
from plylake.workflows.tables import Naming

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
    sample: dict[str, pl.DataFrame] = field(default_factory=dict, compare=False, repr=False)

    @property
    def read(self) -> int:
        return self.stored + self.duplicates + self.filtered + self.rejected


def _check_source(workspace: Workspace, corpus: Corpus) -> None:
    if corpus.source == OWN_SOURCE or workspace.ladder(corpus.game, corpus.source).exists():
        raise PlylakeError(
            f"The source {corpus.source!r} is taken by a ladder or by plylake itself. Set "
            "`source` in the mapping, or give --source."
        )
    if corpus.game not in CHECKED and has_rules(workspace, corpus.game):
        raise PlylakeError(
            f"In this workspace {corpus.game} is pgx's game, and its logs would be read without "
            "rules. Give the game another name in the mapping."
        )


def _parts(streams: Sequence[Stream], filters: Filters, source: str) -> Iterator[Part]:
    with progress.task(f"Ingesting {source}") as advance:
        for stream in streams:
            yield from stream.parts(filters, advance)
            filters = replace(filters, skip=filters.skip - stream.skipped)
            if filters.limit:
                if stream.taken == filters.limit:
                    return
                filters = replace(filters, limit=filters.limit - stream.taken)


def _check_rejects(counts: Ingested, most: float) -> None:
    # Filtered records are not looked at closely, so they would only water the share down.
    looked_at = counts.read - counts.filtered
    if counts.rejected > most * looked_at:
        file, position, reason = counts.sample["rejects"].row(0)
        raise PlylakeError(
            f"{counts.rejected:,} of {looked_at:,} records are rejected, which is more than "
            f"{100 * most:g}%, so nothing is stored. The first is {file}, {position}: {reason}."
        )


@contextmanager
def _writer(home: Home, corpus: Corpus, dry_run: bool) -> Iterator[tuple[BatchWriter, bytes]]:
    workspace = Workspace.locate(home)
    _check_source(workspace, corpus)
    if dry_run:
        secret = workspace.secret() if workspace.exists() else b""
        yield BatchWriter(workspace, corpus.game, corpus.source, None), secret
        return
    Workspace.create(home)
    with new_batch(workspace, corpus.game, corpus.source) as writer:
        yield writer, workspace.secret()
        corpus.save(workspace.mappings(corpus.game, corpus.source))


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
    home: Home = None,
) -> Ingested:
    """Store the records in these files, folders and globs as one batch. Known ones add nothing.

    `corpus` is a built-in name or a mapping file. Nothing is stored if the share of rejects is
    above `max_rejects`, or with `dry_run`. Names are stored only as keyed hashes, unless
    `keep_names` also puts them in `players`.
    """
    if max_rejects is not None and not 0 <= max_rejects <= 1:
        raise PlylakeError("The share of rejects must be from 0 to 1, such as 0.05 or 5%.")
    controls = (time_control,) if isinstance(time_control, str) else tuple(time_control)
    filters = Filters(since, until, min_rating, max_rating, controls, limit, skip)
    chosen = load_corpus(corpus, source)
    streams = chosen.streams(paths)
    for stream in streams:
        filters.check(stream.mapping)
    with _writer(home, chosen, dry_run) as (writer, secret):
        intake = Intake(writer, keep_names=keep_names)
        for part in _parts(streams, filters, chosen.source):
            intake.add(part, Naming(chosen.source, part.mapping.namespace or chosen.game, secret))
        counts = Ingested(**intake.counts, source=chosen.source, sample=intake.sample)
        if max_rejects is not None:
            _check_rejects(counts, max_rejects)
        intake.warn(chosen.source)
    if controls and counts.filtered and not (counts.stored or counts.duplicates):
        log.warning("No game passes the filters. A time control is like 600+0, or blitz.")
    return counts
