"""How early skill shows in a game: build its ladders, judge their games, and score the reading."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from plylake.games import get_game
from plylake.support.errors import PlylakeError
from plylake.support.extras import require_study
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.queries import read_all
from plylake.warehouse.studies import Sources, save_study, study_tables
from plylake.warehouse.workspace import Home, Workspace, checked_name
from plylake.workflows.league import check_name
from plylake.workflows.report import report
from plylake.workflows.study.playing import play_study
from plylake.workflows.study.scoring import score_study


@dataclass(frozen=True)
class Study:
    """The studied games' rows of the tables `study_ladders`, `study_accuracy` and so on."""

    ladders: pl.DataFrame
    accuracy: pl.DataFrame
    ways: pl.DataFrame
    tells: pl.DataFrame
    density: pl.DataFrame
    report: Path


def study(
    *games: str, quick: bool = False, name: str | None = None, seed: int = 0, home: Home = None
) -> Study:
    """Measure how many moves it takes to tell a player's tier in each game, and write the report.

    Its games go into the lake under sources that begin with `name`: by default "study", or "quick"
    for the small budget. Calling it again resumes it.
    """
    if not games:
        raise PlylakeError("Name a game to study, such as connect_four.")
    chosen = [get_game(game) for game in dict.fromkeys(games)]
    usual = "quick" if quick else "study"
    sources = Sources.of(checked_name(usual if name is None else name, "a study's name"))
    for game in chosen:
        if game.view is None:
            raise PlylakeError(f"plylake has no agents for {game.name}, so it cannot be studied.")
        for source in sources:
            check_name(Workspace.locate(home), game, source)
    require_study("torch", "A study trains networks with torch")

    workspace = Workspace.create(home)
    with workspace.lock(f"study-{sources.study}"):
        played = [play_study(workspace, game, sources, quick=quick, seed=seed) for game in chosen]
        rebuild_marts(workspace)
        for game, ladder in zip(chosen, played, strict=True):
            with read_all(workspace) as marts:
                scores = score_study(marts, game, sources, ladder)
            save_study(workspace, game.name, sources.study, scores)
    with read_all(workspace) as marts:
        tables = study_tables(marts, sources.study, [game.name for game in chosen])
    del tables["agents"]
    return Study(**tables, report=report(home=home))
