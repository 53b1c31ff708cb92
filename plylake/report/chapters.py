"""Which sections the marts and the results allow, and in what order."""

from collections.abc import Iterator, Mapping

import polars as pl

from plylake.agents.alphazero.family import FAMILY
from plylake.ladders.alphazero import OPENINGS
from plylake.report import alphazero, baseline, forecasts, ladders, people, placement, study
from plylake.report.page import Section, Table
from plylake.support import progress
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.features import unit_of
from plylake.warehouse.queries import read_all
from plylake.warehouse.results import TABLE_NAMES
from plylake.warehouse.studies import Sources, study_tables
from plylake.warehouse.workspace import Workspace

_GAMES = """
    select game from tiers union select game from eval_people union select game from eval_forecasts
    order by game
"""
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


def evaluation_tables(results: Mapping[str, pl.DataFrame]) -> Iterator[Table]:
    """For the terminal, where the most telling comes last."""
    yield from people.check_tables(results["people"], results["coverage"])
    yield from map(ladders.accuracy_table, results["agents"].partition_by("source"))
    yield from map(ladders.partners_table, results["partners"].partition_by("source"))
    for source in results["people"]["source"].unique(maintain_order=True):
        yield from placement.tables(results, source)
    yield from map(forecasts.table, results["forecasts"].partition_by("source"))
    yield from people.ranking_tables(results["people"])


def _searchers(workspace: Workspace, agents: pl.DataFrame) -> Iterator[Section]:
    (game, source), is_own = agents["game", "source"].row(0), pl.col("family") == FAMILY
    # A studio's bots may be of a family with that name too.
    if (folder := workspace.ladder(game, source) / FAMILY).exists() and len(agents.filter(is_own)):
        own = agents.filter(is_own)
        own = own.hstack(pl.DataFrame([dict(each) for each in own["dials"].to_list()]))
        shares = pl.read_parquet(path, glob=False) if (path := folder / OPENINGS).exists() else None
        best_other = agents.filter(~is_own)["rating"].to_numpy().max()
        yield from alphazero.sections(source, own, best_other, shares)


def _of_game(workspace: Workspace, marts: Connection, game: str) -> Iterator[Section]:
    def table(name: str) -> pl.DataFrame:
        return fetch(marts, f"from {name} where game = ?", [game])

    results = {name: table(f"eval_{name}") for name in TABLE_NAMES}
    for scores in results["people"].partition_by("source"):
        yield from people.sections(scores, results["coverage"], results["estimates"])
        yield from placement.sections(results, scores["source"][0])
    yield from forecasts.sections(results)
    # A study shows its own ladders, unless a model has been evaluated on one.
    studied = {source for name in table("study_ladders")["study"] for source in Sources.of(name)}
    is_shown = ~pl.col("source").is_in(list(studied - {*results["agents"]["source"]}))
    tiers = table("tiers").filter(is_shown).sort("source", "name")
    tells = table("tells_by_tier").with_columns(unit=pl.lit(unit_of(marts, game)))
    for (source,), agents in tiers.partition_by("source", as_dict=True).items():
        yield ladders.ladder_section(agents, fetch(marts, _LADDER_GAMES, [game, source]).item())
        yield from _searchers(workspace, agents)
        if len(own := results["agents"].filter(source=source)):
            # People may share the ladder's source.
            estimates = results["estimates"].filter(source=source, is_agent=True)
            yield from ladders.accuracy_sections(own, estimates, agents["tier"].n_unique())
        if len(own := results["partners"].filter(source=source)):
            yield ladders.partners_section(own)
        if len(own := tells.filter(source=source)):
            yield ladders.tells_section(own)
    if len(tiers) and results["estimates"].is_empty():
        advice = f"Run `plylake train {game}` and `plylake evaluate {game}` to add the accuracy."
        yield Section("Not evaluated yet", advice)


def chapters_of(workspace: Workspace) -> dict[str, list[Section]]:
    chapters = {}
    with read_all(workspace) as marts, progress.task("Drawing the report"):
        if len(scores := people.of_zero_shot(fetch(marts, "from eval_people"))):
            coverage = fetch(marts, "from eval_coverage")
            chapters["from agents to people"] = [people.transfer_section(scores, coverage)]
        for game in fetch(marts, _GAMES)["game"]:
            chapters[game] = list(_of_game(workspace, marts, game))
        for name, games in marts.execute(_STUDIES).fetchall():
            title = "the study" if name == "study" else f"the study “{name}”"
            chapters[title] = list(study.sections(name, study_tables(marts, name, games)))
        tables = (fetch(marts, f"from baseline_{name}") for name in ("scores", "matrix", "curve"))
        chapters["the free baseline"] = list(baseline.sections(*tables))
        if sources := marts.execute(_CONTENTS).fetchall():
            rows = [[*row[:2], *(f"{count:,}" for count in row[2:])] for row in sources]
            headers = ["game", "source", "games", "players", "agents"]
            contents = Table("Players include agents.", headers, rows)
            chapters["the lake"] = [Section("Sources", "What each one holds.", tables=[contents])]
    return {title: each for title, each in chapters.items() if each}
