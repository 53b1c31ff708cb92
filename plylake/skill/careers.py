"""Estimate the lake's players from their latest games. It needs no build."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import polars as pl

from plylake.rules.registry import spec_of
from plylake.skill.estimator import (
    FEW_MOVES,
    Estimates,
    NothingToEstimate,
    estimate_tables,
    for_few_moves,
)
from plylake.skill.model import SkillModel
from plylake.skill.placement import DEVIATION, USUAL_RATE
from plylake.support import notices, progress
from plylake.warehouse.catalog import Connection, LakeFiles, create_table, fetch
from plylake.warehouse.queries import read_files
from plylake.warehouse.schema import PARTITIONS, RECORDED, Tables
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

PLAYERS_AT_ONCE = 5000

_PEOPLE = "player_id is not null and not is_agent"
_STEPS = {
    "move": "select game_id, player_id, count(move_no) as steps from ({moves}) where {who}",
    "game": "select game_id, player_id, count(*) as steps from ({seats}) where {who}",
}
# A player's window is their fewest latest games that hold `$steps`, or all that they have.
# A recorded game always has a date, so those with none are the older.
_WINDOWS = """
    select game_id, player_id, steps, played_at, source_order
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
        return self.files.select(self.connection, relation)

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

    def _rows(self, relation: str) -> pl.DataFrame:
        rows = f"({self._select(relation)}) semi join wanted using (game_id)"
        return fetch(self.connection, f"select * exclude ({', '.join(PARTITIONS)}) from {rows}")

    def tables(self, windows: pl.DataFrame, name: str | None = None) -> Tables:
        """As `estimate_tables` takes them. Outside their window, a player is nobody."""
        create_table(self.connection, "wanted", windows.select("game_id").to_arrow())
        tables, keys = {each: self._rows(each) for each in RECORDED}, ["game_id", "player_id"]
        is_inside = pl.struct(keys).is_in(windows[keys].to_struct().implode())
        for each in ("seats", "moves"):
            tables[each] = tables[each].with_columns(pl.when(is_inside).then("player_id"))
        if (about := self.model.about).judge:
            facts = self._rows(f"{about.game}_facts" if spec_of(about.game).facts else "facts")
            tables["facts"] = facts.filter(judge=about.judge)
        if policy := self.model.policy:  # which it may have learnt from, and must not read again
            tables["policy_facts"] = self._rows("policy_facts").filter(policy=policy.version)
        label = pl.lit(name) if name else pl.col("player_id").cast(pl.String)
        tables["players"] = windows.select("player_id", name=label).unique()
        return tables

    def estimate(self, windows: pl.DataFrame, steps: int | None = None) -> Estimates:
        with notices.collected():  # they would name players, part after part
            tables, limits = self.tables(windows), (steps, None)
            return estimate_tables(self.workspace, self.model, tables, self.source, limits)

    def estimate_everybody(self) -> Iterator[pl.DataFrame]:
        """In parts, as rows of the table `estimates`."""
        windows, source, done, why = self.windows(), self.source, 0, ""
        few = windows["steps"].sum() <= FEW_MOVES
        estimate = (replace(self, model=for_few_moves(self.model)) if few else self).estimate
        names = fetch(self.connection, f"select player_id, name from ({self._select('players')})")
        total = len(everybody := windows.select("player_id").unique().sort("player_id"))
        with progress.task(f"Rating the people in {source}", total, show=total > 0) as advance:
            for players in everybody.iter_slices(PLAYERS_AT_ONCE):
                try:
                    rows = _as_stored(estimate(windows.join(players, "player_id", "semi")))
                except NothingToEstimate as error:
                    why = f" {error}"
                else:
                    done += len(rows)
                    yield rows.join(names, "player_id", "left").with_columns(source=pl.lit(source))
                advance(len(players))
        if done < total:
            log.warning(f"{total - done} of the {total} people in {source} cannot be rated.{why}")


def _as_stored(estimates: Estimates) -> pl.DataFrame:
    about, rows = estimates.model.about, estimates.rounded().drop("name")
    return rows.with_columns(
        deviation=estimates.players.select(DEVIATION.round(1)).to_series()
        if about.is_elo
        else None,
        smurf=pl.col("weak_share") <= USUAL_RATE,
        scale=pl.lit(about.scale),
        model_version=pl.lit(estimates.model.version),
    )


@contextmanager
def careers_in(workspace: Workspace, model: SkillModel, source: str) -> Iterator[Careers]:
    workspace.source(model.about.game, source)  # checks the names
    with read_files(workspace) as connection:
        files = LakeFiles(workspace, model.about.game, source)
        yield Careers(workspace, source, connection, files, model)
