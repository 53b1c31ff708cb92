"""The whole flow on Othello: ladder, build, train, evaluate and report."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from plylake.ingest.corpora import load_corpus
from plylake.judges.lake import Limits, judge_moves
from plylake.rules.registry import DEMO_GAME as GAME
from plylake.skill.marts import GameMarts
from plylake.skill.scoring.people import scored_period
from plylake.support.errors import PlylakeError
from plylake.warehouse.dbt_process import Dbt
from plylake.warehouse.dbt_runner import prepare, rebuild_marts
from plylake.warehouse.queries import read_lake
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.evaluate import Evaluation, evaluate
from plylake.workflows.ingest import Ingested, ingest
from plylake.workflows.ladder import Ladder, ladder
from plylake.workflows.report import report
from plylake.workflows.train import Trained, train

GAMES_CORPUS, RATINGS_CORPUS = "wthor", "wof"
_NEEDED_LATER = ("plylake.support.gbm", "sklearn.model_selection", "matplotlib.figure")
QUICK_LADDER: dict[str, Any] = {
    "name": "quick",
    "agents": 36,
    "games": 24,
    "training_games": 20_000,
}


@dataclass(frozen=True)
class Demo:
    ingested: dict[str, Ingested]  # by corpus
    ladder: Ladder
    trained: Trained
    evaluation: Evaluation
    report: Path


def _ingest_people(folder: Path, home: Home) -> dict[str, Ingested]:
    if not folder.is_dir():
        raise PlylakeError(f"{folder} is not a folder.")
    names = (GAMES_CORPUS, RATINGS_CORPUS)
    for name in names:  # find both before storing either
        corpus = load_corpus(name)
        corpus.check(corpus.streams([folder]), [folder])
    return {name: ingest(name, folder, home=home) for name in names}


def demo(
    *, humans: str | os.PathLike[str] | None = None, quick: bool = False, home: Home = None
) -> Demo:
    """Run everything. `humans` is a folder with WTHOR files and rating lists under it.

    `quick` uses a small ladder, which shows that the flow works. Its rough model does not serve.
    """
    ingested = _ingest_people(Path(humans), home) if humans is not None else {}
    workspace = Workspace.create(home)
    with Dbt(workspace) as dbt, ThreadPoolExecutor(1) as spare:
        # These two go on the core that self-play leaves idle.
        spare.map(import_module, _NEEDED_LATER)
        if not ingested:  # or dbt is asked who is rated first
            dbt.warm_up(prepare(workspace))
        rungs = ladder(GAME, home=home, **(QUICK_LADDER if quick else {}))
        judge_moves(workspace, GAME, rungs.name, Limits())
        if ingested:
            with read_lake(workspace) as lake:
                since, until = scored_period(GameMarts(lake, GAME), GAMES_CORPUS)
            judge_moves(workspace, GAME, GAMES_CORPUS, Limits(since, until, rated=True))
        rebuild_marts(workspace, dbt=dbt)
    trained = train(GAME, ladder=rungs.name, home=home)
    return Demo(ingested, rungs, trained, evaluate(GAME, quick=True, home=home), report(home=home))
