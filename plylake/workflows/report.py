"""Write the report."""

import os
from pathlib import Path

import polars as pl

from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Home, Workspace
from plylake.web import page


def _sections(marts: Connection, game: str) -> list[page.Section]:
    def table(name: str) -> pl.DataFrame:
        return fetch(marts, f"select * from {name} where game = ?", [game])

    sections: list[page.Section] = []
    scores, estimates = table("eval_agents"), table("eval_estimates")
    for people in table("eval_people").partition_by("source"):
        sections += page.people_sections(people, table("eval_coverage"), estimates)
    for agents in table("tiers").sort("source", "name").partition_by("source"):
        source = agents["source"][0]
        tells = table("tells_by_tier").filter(source=source)
        sections += page.ladder_sections(agents, scores.filter(source=source), tells, estimates)
    if estimates.is_empty():
        advice = f"Run `plylake train {game}` and `plylake evaluate {game}` to add the accuracy."
        sections.append(page.Section("Not evaluated yet", advice))
    return sections


def report(*, out: str | os.PathLike[str] | None = None, home: Home = None) -> Path:
    """Write one HTML page that needs no network, by default report.html in the workspace."""
    workspace = Workspace.open(home)
    path = Path(out) if out is not None else workspace.root / "report.html"
    if path.is_dir():
        raise PlylakeError(f"{path} is a folder. Name the file to write.")
    with read_all(workspace) as marts, progress.task("Drawing the report"):
        games = marts.sql("select game from tiers union select game from eval_people order by 1")
        sections = {game: _sections(marts, game) for (game,) in games.fetchall()}
    if not sections:
        raise PlylakeError(
            "There is nothing to report yet. Run `plylake ladder GAME` and `plylake build`, or "
            "`plylake evaluate GAME` on rated people."
        )
    with replacing(path) as draft:
        draft.write_text(page.render(sections), encoding="utf-8")
    return path
