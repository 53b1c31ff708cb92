"""The histories that a server keeps in memory, so that a look-up costs only the new games."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

import polars as pl

from plylake.ingest.namespaces import namespace_of
from plylake.skill.estimator import model_if_any
from plylake.skill.model import SkillModel
from plylake.skill.running.history import History
from plylake.skill.running.reading import IS_UNREAD
from plylake.warehouse import estimates
from plylake.warehouse.batches import among, live_files, live_sources, read_columns
from plylake.warehouse.commits import reading
from plylake.warehouse.register import Directory
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Workspace

USUAL_SOURCE = "api"
# A server stores its readings once it has so many seats' and that share of all, since a restart
# would otherwise have to make them again.
UNSAVED_SEATS, UNSAVED_SHARE = 400, 0.01


class Live:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._kept: dict[tuple[str, str], History] = {}
        self._locks = defaultdict[tuple[str, str], threading.Lock](threading.Lock)

    def player_ids(self, game: str, source: str, names: Sequence[str]) -> list[int]:
        namespace, find = (
            namespace_of(self.workspace, game, source),
            Directory(self.workspace).player_ids,
        )
        return [find(namespace or game, name, source=source)[0] for name in names]

    def source_for(self, game: str, names: Sequence[str], never: Collection[str] = ()) -> str:
        """The one that has the most of these players. Of equals, the usual one comes first."""
        with reading(self.workspace):
            sources = [x for of, x in live_sources(self.workspace) if of == game]
            sources = sorted(
                {*sources} - {OWN_SOURCE, *never}, key=lambda x: (x != USUAL_SOURCE, x)
            )
            sources = [x for x in sources if not self.workspace.ladder(game, x).exists()]
            if len(sources) < 2:
                return next(iter(sources), USUAL_SOURCE)

            def known(source: str) -> int:
                is_one = among(pl.col("player_id"), self.player_ids(game, source, names))
                files = live_files(self.workspace, "seats", game, source)
                return read_columns(files, "seats", ["player_id"], is_one).n_unique()

            return max(sources, key=known)

    def _saved(self, history: History, model: SkillModel) -> History:
        """Unless it lacks readings, `rate` is at work, or that chose another model."""
        rows = history.rows
        if history.unsaved < max(UNSAVED_SEATS, UNSAVED_SHARE * len(rows)):
            return history
        if rows.select(IS_UNREAD.any()).item() or (history.path.exists() and not history.is_stored):
            return history
        with suppress(OSError), self.workspace.lock(estimates.LOCK).acquire(timeout=0):
            return history.updated(model).save()  # again, in case of an erasure since
        return history

    def history(
        self, game: str, source: str, players: Collection[int]
    ) -> tuple[History, SkillModel | None]:
        """Up to date, and read at least for these players."""
        folder, model = self.workspace.source(game, source), model_if_any(self.workspace, game)
        if not folder.exists():  # and any name that a caller makes up would be kept
            return History.of(self.workspace, game, source, model).updated(model), model
        with self._locks[game, source]:
            kept = self._kept.get((game, source))
            history = kept.by(model) if kept else History.of(self.workspace, game, source, model)
            found = history.updated(model, players)
            found = self._saved(found, model) if model and found is not history else found
            self._kept[game, source] = found
        return found, model
