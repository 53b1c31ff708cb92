"""Estimate the lake's players from their latest games. It needs no build."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl

from plylake.rules.registry import spec_of
from plylake.skill.estimator import Estimates, NothingToEstimate, estimate_tables
from plylake.skill.model import SkillModel
from plylake.support import notices, progress
from plylake.warehouse.batches import part_of
from plylake.warehouse.catalog import Connection, LakeFiles, create_table, fetch
from plylake.warehouse.queries import read_files
from plylake.warehouse.schema import PARTITIONS, RECORDED, Tables
from plylake.warehouse.workspace import Workspace

PLAYERS_AT_ONCE = 5000

_PEOPLE = "player_id is not null and not is_agent"
_STEPS = {
    "move": "select game_id, player_id, count(move_no) as steps from ({moves}) where {who}",
    "game": "select game_id, player_id, count(*) as steps from ({seats}) where {who}",
}
# A player's window is their fewest latest games that hold `$steps`, or all that they have.
# A recorded game always has a date, so those with none are the older.
_WINDOWS = """
    select game_id, player_id, steps, played_at, source_order, batch
    from ({steps} group by all having steps > 0) join ({games}) using (game_id)
    where $since::date is null or played_at >= $since::date
    qualify sum(steps) over (
        partition by player_id order by played_at desc nulls last, source_order desc
    ) - steps < $steps
"""


@dataclass(frozen=True)
class Careers:
    """One source's games."""

    workspace: Workspace
    source: str
    connection: Connection
    files: LakeFiles
    model: SkillModel

    def _select(self, relation: str) -> str:
        return self.files.select(relation)

    def latest_day(self) -> date | None:
        """Of those that have come, so that one wrong clock does not decide it."""
        query = f"select max(played_at)::date from ({self._select('games')}) where played_at < ?"
        day: date | None = fetch(self.connection, query, [datetime.now() + timedelta(1)]).item()
        return day

    def windows(
        self, steps: int | None = None, *, player: int | None = None, since: date | None = None
    ) -> pl.DataFrame:
        """A row for each game to observe of `player`, or of every person, and its `steps`."""
        who = _PEOPLE if player is None else f"player_id = {player}"
        selects = {name: self._select(name) for name in ("games", "seats", "moves")}
        counted = _STEPS[self.model.about.unit].format(**selects, who=who)
        limits = {"since": since, "steps": steps or self.model.regressor.trained_at[-1]}
        return fetch(self.connection, _WINDOWS.format(**selects, steps=counted), limits)

    def _rows(self, relation: str, batches: Iterable[Path] | None = None) -> pl.DataFrame:
        rows = f"({self.files.select(relation, batches)})"
        columns = f"* exclude ({', '.join(PARTITIONS)})"
        return fetch(
            self.connection, f"select {columns} from {rows} semi join wanted using (game_id)"
        )

    def games(self, wanted: pl.DataFrame, batches: Collection[Path] | None = None) -> Tables:
        """Those with a `game_id` in `wanted`, and their facts. They lie in `batches`, if given."""
        create_table(self.connection, "wanted", wanted.select("game_id").to_arrow())
        tables = {each: self._rows(each, batches) for each in RECORDED}
        if (about := self.model.about).judge:
            facts = self._rows(f"{about.game}_facts" if spec_of(about.game).facts else "facts")
            tables["facts"] = facts.filter(judge=about.judge)
        if policy := self.model.policy:  # which it may have learnt from, and must not read again
            tables["policy_facts"] = self._rows("policy_facts").filter(policy=policy.version)
        return tables

    def tables(self, windows: pl.DataFrame, name: str | None = None) -> Tables:
        """As `estimate_tables` takes them. Outside their window, a player is nobody."""
        names = {*windows["batch"].unique()} if "batch" in windows else None
        batches = [x for x in self.files.batches if names is None or part_of(x) in names]
        tables, keys = self.games(windows, batches), ["game_id", "player_id"]
        is_inside = pl.struct(keys).is_in(windows[keys].to_struct().implode())
        for each in ("seats", "moves"):
            tables[each] = tables[each].with_columns(pl.when(is_inside).then("player_id"))
        label = pl.lit(name) if name else pl.col("player_id").cast(pl.String)
        tables["players"] = windows.select("player_id", name=label).unique()
        return tables

    def estimate(
        self, windows: pl.DataFrame, steps: int | None = None, *, any_judge: bool = True
    ) -> Estimates:
        with notices.collected():  # they would name players, part after part
            tables, limits = self.tables(windows), (steps, None)
            return estimate_tables(
                self.workspace, self.model, tables, self.source, limits, any_judge=any_judge
            )

    def estimate_all(self, windows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """In parts, and without those who have nothing to go by."""
        total = len(everybody := windows.select("player_id").unique().sort("player_id"))
        with progress.task(
            f"Estimating the people in {self.source}", total, show=total > 0
        ) as done:
            for players in everybody.iter_slices(PLAYERS_AT_ONCE):
                with suppress(NothingToEstimate):
                    own = windows.join(players, "player_id", "semi")
                    yield self.estimate(own, any_judge=False).players
                done(len(players))


@contextmanager
def careers_in(
    workspace: Workspace, model: SkillModel, source: str, *more: str
) -> Iterator[Careers]:
    """The games of `more` sources count as this one's."""
    workspace.source(model.about.game, source)  # checks the names
    with read_files(workspace) as connection:
        files = LakeFiles(workspace, model.about.game, source, *more)
        yield Careers(workspace, source, connection, files, model)
