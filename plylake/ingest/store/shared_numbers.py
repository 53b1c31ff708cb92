"""Two sources that each count their players from 1 must not be taken to mean the same people."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from plylake.ingest.mapping.spec import Mapping
from plylake.support.errors import PlylakeError
from plylake.support.names import Shape
from plylake.warehouse.batches import live_files, live_sources, read_columns
from plylake.warehouse.commits import reading
from plylake.warehouse.workspace import Workspace

_TOO_LONG = "[0-9]{7}"  # for two sites to have given out the same number by chance


@dataclass
class SharedNumbers:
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
        counted = players.filter(~pl.col("name").str.contains(_TOO_LONG), shape=Shape.COUNTED)
        for name, player in counted["name", "player_id"].iter_rows():
            if player in self._taken:
                raise PlylakeError(
                    f"Both {self.mapping.source} and {self._taken[player]} have a player {name!r}. "
                    f"Set `namespace: {self.mapping.game}` in the mapping if a number means the "
                    f"same player in both, or `namespace: {self.mapping.source}` if each counts "
                    "its own."
                )
