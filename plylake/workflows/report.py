"""Write the report."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from plylake.agents.alphazero.family import FAMILY
from plylake.report import alphazero, baseline, page, partners, placement, study
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.features import check_marts, unit_of
from plylake.warehouse.queries import read_all
from plylake.warehouse.results import TABLE_NAMES
from plylake.warehouse.studies import Sources, study_tables
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.alphazero import OPENINGS

_GAMES = "select game from tiers union select game from eval_people order by game"
_STUDIES = "select study, list(game order by game) from study_ladders group by study order by study"
_CONTENTS = """
    with appearances as (
        select game, source, game_id, player_id, is_agent from seats
        union all
        select game, source, null, player_id, null from telemetry where game_id is null
        union all
        select game, source, null, player_id, null from ratings
    )
    select game, source, count(distinct game_id) as n_games, count(distinct player_id) as n_players,
        count(distinct player_id) filter (is_agent) as n_agents
    from appearances group by game, source order by game, source
"""
_LADDER_GAMES = """
    select count(distinct game_id) from seat_ratings where game = ? and source = ? and tier > 0
"""


def _table(marts: Connection, name: str, game: str) -> pl.DataFrame:
    return fetch(marts, f"select * from {name} where game = ?", [game])


def _people(marts: Connection, game: str) -> Iterator[page.Section]:
    results = {name: _table(marts, f"eval_{name}", game) for name in TABLE_NAMES}
    for people in results["people"].partition_by("source"):
        yield from page.people_sections(people, results["coverage"], results["estimates"])
        yield from placement.sections(results, people["source"][0])


def _searchers(workspace: Workspace, agents: pl.DataFrame) -> Iterator[page.Section]:
    (game, source), is_own = agents["game", "source"].row(0), pl.col("family") == FAMILY
    # A studio's bots may be of a family with that name too.
    if (folder := workspace.ladder(game, source) / FAMILY).exists() and len(agents.filter(is_own)):
        own = agents.filter(is_own)
        own = own.hstack(pl.DataFrame([dict(each) for each in own["dials"].to_list()]))
        shares = pl.read_parquet(path, glob=False) if (path := folder / OPENINGS).exists() else None
        best_other = agents.filter(~is_own)["rating"].to_numpy().max()
        yield from alphazero.sections(source, own, best_other, shares)


def _ladders(workspace: Workspace, marts: Connection, game: str) -> Iterator[page.Section]:
    tiers = _table(marts, "tiers", game).sort("source", "name")
    scores, estimates = _table(marts, "eval_agents", game), _table(marts, "eval_estimates", game)
    # A study shows its own ladders, unless a model has been evaluated on one.
    studied = {
        s for name in _table(marts, "study_ladders", game)["study"] for s in Sources.of(name)
    }
    tiers = tiers.filter(~pl.col("source").is_in(list(studied - {*scores["source"]})))
    tells = _table(marts, "tells_by_tier", game).with_columns(unit=pl.lit(unit_of(marts, game)))
    for agents in tiers.partition_by("source"):
        source = agents["source"][0]
        yield page.ladder_section(agents, fetch(marts, _LADDER_GAMES, [game, source]).item())
        yield from _searchers(workspace, agents)
        if len(own := scores.filter(source=source)):
            # People may share the ladder's source.
            own_estimates = estimates.filter(source=source, is_agent=True)
            yield from page.accuracy_sections(own, own_estimates, agents["tier"].n_unique())
        if len(own := _table(marts, "eval_partners", game).filter(source=source)):
            yield partners.section(own)
        if len(own := tells.filter(source=source)):
            yield page.tells_section(own)
    if len(tiers) and estimates.is_empty():
        advice = f"Run `plylake train {game}` and `plylake evaluate {game}` to add the accuracy."
        yield page.Section("Not evaluated yet", advice)


def chapters_of(workspace: Workspace) -> dict[str, list[page.Section]]:
    with read_all(workspace) as marts, progress.task("Drawing the report"):
        check_marts(marts)
        chapters: dict[str, list[page.Section]] = {}
        if len(people := fetch(marts, "from eval_people")):
            coverage = fetch(marts, "from eval_coverage")
            chapters["from agents to people"] = [page.transfer_section(people, coverage)]
        chapters |= {
            game: [*_people(marts, game), *_ladders(workspace, marts, game)]
            for game in fetch(marts, _GAMES)["game"]
        }
        for name, games in marts.execute(_STUDIES).fetchall():
            title = "the study" if name == "study" else f"the study “{name}”"
            chapters[title] = list(study.sections(name, study_tables(marts, name, games)))
        tables = (fetch(marts, f"from baseline_{name}") for name in ("scores", "matrix", "curve"))
        if sections := list(baseline.sections(*tables)):
            chapters["the free baseline"] = sections
        if len(contents := fetch(marts, _CONTENTS)):
            chapters["the lake"] = [page.contents_section(contents)]
    return {title: each for title, each in chapters.items() if each}


def report(*, out: str | os.PathLike[str] | None = None, home: Home = None) -> Path:
    """Write one HTML page that needs no network, by default report.html in the workspace."""
    workspace = Workspace.open(home)
    path = Path(out) if out is not None else workspace.root / "report.html"
    if path.is_dir():
        raise PlylakeError(f"{path} is a folder. Name the file to write.")
    if not (chapters := chapters_of(workspace)):
        raise PlylakeError(
            "There is nothing to report yet. Run `plylake ladder GAME` or `plylake ingest`, then "
            "`plylake build`."
        )
    with replacing(path) as draft:
        draft.write_text(page.render(chapters), encoding="utf-8")
    return path
