"""Estimate every person in the lake, into the table `estimates`."""

import logging
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from plylake.skill.careers import careers_in
from plylake.skill.estimator import NothingToRead, Reading, read_tables, serving_model
from plylake.skill.model import SkillModel
from plylake.support import notices, progress
from plylake.support.errors import PlylakeError
from plylake.warehouse import estimates
from plylake.warehouse.exports import check_export, export
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.place import USUAL_RATE, deviation_of
from plylake.workflows.sources import corpora_of

log = logging.getLogger(__name__)


def _rows(reading: Reading) -> pl.DataFrame:
    about, rows = reading.model.about, reading.players
    deviation = deviation_of(pl.col("low"), pl.col("high")).round(1) if about.is_elo else None
    return rows.drop("name").with_columns(
        *(
            pl.Series(name, [round(each, about.decimals) for each in rows[name]])
            for name in ("rating", "low", "high")
        ),
        deviation=deviation,
        smurf=pl.col("weak_share") <= USUAL_RATE,
        scale=pl.lit(about.scale),
        model_version=pl.lit(reading.model.version),
    )


def _of_source(workspace: Workspace, model: SkillModel, source: str) -> Iterator[pl.DataFrame]:
    with careers_in(workspace, model, source) as careers:
        windows, names, done, why = careers.windows(), careers.names(), 0, ""
        total = windows["player_id"].n_unique()
        with progress.task(f"Rating the people in {source}", total, show=total > 0) as advance:
            for tables in careers.in_parts(windows):
                try:
                    with notices.collected():  # they would name players, part after part
                        rows = _rows(read_tables(workspace, model, tables, source))
                except NothingToRead as error:
                    why = f" {error}"
                else:
                    done += len(rows)
                    yield rows.join(names, "player_id", "left").with_columns(source=pl.lit(source))
                advance(len(tables["players"]))
    if done < total:
        log.warning("%d of the %d people in %s cannot be read.%s", total - done, total, source, why)


def rate(
    game: str,
    *,
    source: str | None = None,
    out: str | os.PathLike[str] | None = None,
    home: Home = None,
) -> pl.DataFrame:
    """Estimate each person from their latest games, and replace their rows in `estimates`.

    The rows are returned, and written to `out` if it is given: a .csv, .jsonl or .parquet file.
    """
    if out is not None:
        check_export(Path(out))
    workspace = Workspace.open(home)
    model, now = serving_model(workspace, game), datetime.now(UTC).replace(tzinfo=None)
    with workspace.lock(estimates.LOCK):
        sources = corpora_of(workspace, game, source)
        parts = [rows for each in sources for rows in _of_source(workspace, model, each)]
        if not parts:
            raise PlylakeError(f"The lake has no people of {game} to rate. Ingest their games.")
        rows = estimates.table(game, now, parts)
        estimates.save(workspace, game, source, rows)
    if out is not None:
        export(rows, Path(out))
    return rows
