"""Score a game's model on held-out agents and on rated people."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from plylake.judges.finding import name_of
from plylake.skill.finding import find_model
from plylake.skill.marts import game_marts
from plylake.skill.scoring.agents import agents_to_score, score_ladder
from plylake.skill.scoring.people import score_site, site_to_score
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.results import save_results
from plylake.warehouse.workspace import Home, Workspace


@dataclass(frozen=True)
class Evaluation:
    """The tables `eval_agents`, `eval_people` and so on."""

    agents: pl.DataFrame
    people: pl.DataFrame
    coverage: pl.DataFrame
    estimates: pl.DataFrame
    labels: pl.DataFrame
    intervals: pl.DataFrame
    smurfs: pl.DataFrame
    launch: pl.DataFrame
    partners: pl.DataFrame


def evaluate(
    game: str,
    *,
    source: str | None = None,
    since: date | None = None,
    until: date | None = None,
    home: Home = None,
) -> Evaluation:
    """Score the workspace's model, else the shipped one, and store the results as tables.

    The model is the one that has seen only agents. People are scored in every source that has
    ratings, error rates or results to label them by, or in `source`. Without dates, a corpus that
    plylake was tuned on is scored only on the years that were set aside.
    """
    check_dates(since, until)
    workspace = Workspace.open(home)
    agents, sites = None, []
    with game_marts(workspace, game) as marts:
        model, sources = find_model(workspace, game, name_of(marts.judge)), marts.sites(source)
        if marts.columns:
            marts.check_fits(model)
            agents = agents_to_score(marts, model)
            sites = [x for name in sources if (x := site_to_score(marts, name, (since, until)))]
    if marts.columns and not sites and (source or since or until):
        raise PlylakeError("No people were scored, so the earlier results are kept.")
    if agents is None and not sites:
        raise PlylakeError(
            f"There is nothing to score. Run `plylake ladder {game}` or ingest rated games, then "
            "`plylake build`."
        )
    parts = [] if agents is None else score_ladder(agents)
    parts += (part for site in sites for part in score_site(model, site, agents))
    return Evaluation(**save_results(workspace, game, parts))
