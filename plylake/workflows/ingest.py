"""Bring a corpus into the lake."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from plylake.games import get_game
from plylake.games.records import RatingRecords, Reject
from plylake.ingest.corpora import Corpus, get_corpus
from plylake.support import progress
from plylake.warehouse.lake import BatchWriter, new_batch
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.tables import game_tables, with_player_ids

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ingested:
    """What became of the records read: games, or the lines of a rating list."""

    stored: int = 0
    duplicates: int = 0
    filtered: int = 0
    rejected: int = 0

    @property
    def read(self) -> int:
        return self.stored + self.duplicates + self.filtered + self.rejected


def _reject_rows(path: Path, rejects: list[Reject]) -> pl.DataFrame:
    # The name alone, so that the same file in another folder adds nothing.
    name = os.fsencode(path.name).decode(errors="replace")
    return pl.DataFrame(
        [(name, reject.position, reject.reason) for reject in rejects],
        {"file": pl.String, "position": pl.Int64, "reason": pl.String},
        orient="row",
    )


def _warn_of_corrections(writer: BatchWriter, path: Path, rows: pl.DataFrame) -> None:
    key = ["player_id", "as_of", "method"]
    both = rows.join(writer.committed("ratings", [*key, "rating"]), key)
    if changed := (both["rating"] != both["rating_right"]).sum():
        log.warning(
            "%s gives %d ratings that differ from those stored for its date, which stay. To "
            "replace them, delete the source's folder in the lake and ingest its lists again.",
            path,
            changed,
        )


def _add_file(
    writer: BatchWriter,
    corpus: Corpus,
    path: Path,
    secret: bytes,
    keep_names: bool,
    so_far: Ingested,
) -> Ingested:
    records = corpus.read(path)
    if isinstance(records, RatingRecords):
        rows = with_player_ids(records.ratings, secret, corpus.namespace)
        _warn_of_corrections(writer, path, rows)
        tables = {"ratings": rows.drop("name"), "players": rows.select("player_id", "name")}
        counted, sound, filtered, rejects = "ratings", len(rows), records.filtered, records.rejects
    else:
        game = get_game(corpus.game)
        tables, rejects = game_tables(
            game, records, source=corpus.name, namespace=corpus.namespace, secret=secret
        )
        counted, filtered = "games", 0
        sound = len(records.games) + len(records.rejects) - len(rejects)
    if not keep_names:
        del tables["players"]
    stored = len(writer.add({**tables, "rejects": _reject_rows(path, rejects)})[counted])
    return replace(
        so_far,
        stored=so_far.stored + stored,
        duplicates=so_far.duplicates + sound - stored,
        filtered=so_far.filtered + filtered,
        rejected=so_far.rejected + len(rejects),
    )


def ingest(
    corpus: str, *paths: str | os.PathLike[str], keep_names: bool = False, home: Home = None
) -> Ingested:
    """Store the records in these files and folders as one batch. Known records add nothing.

    Names are stored only as keyed hashes, unless `keep_names` also puts them in `players`.
    """
    chosen = get_corpus(corpus)
    files = chosen.files(map(Path, paths))
    workspace = Workspace.create(home)
    secret, counts = workspace.secret(), Ingested()
    with (
        progress.task(f"Ingesting {chosen.name}", len(files)) as advance,
        new_batch(workspace, chosen.game, chosen.name) as writer,
    ):
        for path in files:
            counts = _add_file(writer, chosen, path, secret, keep_names, counts)
            advance(1)
    return counts
