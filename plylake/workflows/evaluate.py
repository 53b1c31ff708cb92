"""Score a game's model on held-out agents and on rated people."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from plylake.judges.finding import name_of
from plylake.skill.estimator import model_if_any
from plylake.skill.finding import find_model
from plylake.skill.marts import GameMarts, game_marts
from plylake.skill.model import SkillModel
from plylake.skill.promotion import can_score
from plylake.skill.scoring.agents import agents_to_score, score_ladder
from plylake.skill.scoring.forecasts import FEWEST_GAMES
from plylake.skill.scoring.people import score_site, site_to_score
from plylake.skill.scoring.replay import replay_source
from plylake.skill.versions import without_calibration
from plylake.support.errors import PlylakeError
from plylake.support.periods import Period, check_dates
from plylake.warehouse.batches import live_sources
from plylake.warehouse.marts.builds import has_marts
from plylake.warehouse.results import Part, save_results
from plylake.warehouse.sources import corpora_of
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
    forecasts: pl.DataFrame
    calibration: pl.DataFrame


def _models(workspace: Workspace, marts: GameMarts) -> tuple[SkillModel | None, SkillModel | None]:
    """That of agents and that of people, as far as they fit the marts. One of them must."""
    own = without_calibration(workspace, marts.game)
    try:
        zero_shot = find_model(workspace, marts.game, name_of(marts.judge), zero_shot=True)
        if marts.columns:
            marts.check_fits(zero_shot)
    except PlylakeError:
        if own is None:
            raise
        marts.check_fits(own)
        return None, own
    is_readable = own and can_score(marts, own) and own.about.columns.keys() <= marts.columns.keys()
    return zero_shot, own if is_readable else None


def _score_models(
    workspace: Workspace, game: str, source: str | None, period: Period, quick: bool
) -> tuple[list[Part], dict[str, pl.DataFrame | None]]:
    """Their scores, and the true ratings in each source that was scored."""
    agents, sites = None, []
    with game_marts(workspace, game) as marts:
        (zero_shot, own), sources = _models(workspace, marts), marts.sites(source)
        if marts.columns:
            agents = agents_to_score(marts, zero_shot) if zero_shot else None
            found = (site_to_score(marts, name, period, own) for name in sources)
            sites = list(filter(None, found))
    if marts.columns and not sites and (source or any(period)):
        raise PlylakeError("No people were scored, so the earlier results are kept.")
    parts = [] if agents is None else score_ladder(agents, quick=quick)
    models = list(filter(None, (zero_shot, own)))
    parts += (part for site in sites for part in score_site(models, site, agents))
    return parts, {site.people["source"][0]: site.ratings for site in sites}


def evaluate(
    game: str,
    *,
    source: str | None = None,
    since: date | None = None,
    until: date | None = None,
    quick: bool = False,
    home: Home = None,
) -> Evaluation:
    """Score the workspace's model, else the shipped one, and store the results as tables.

    That is the one that has seen only agents, and beside it any that was trained on people. If that
    saw the scored games, it is fitted again in folds. People are scored in every source that has
    ratings, error rates or results to label them by, or in `source`. Without dates, a corpus that
    plylake was tuned on is scored only on the years that were set aside.

    The running rating forecasts each source's games beside other systems. That needs no model.
    With `quick`, the folds of a large ladder are fitted to a sample of its observations.
    """
    check_dates(since, until)
    workspace = Workspace.open(home)
    parts, ratings, failure = list[Part](), dict[str, pl.DataFrame | None](), None
    try:
        parts, ratings = _score_models(workspace, game, source, (since, until), quick)
    except PlylakeError as error:
        # With a model that could be scored, forecasts alone would take the place of its scores.
        if has_marts(workspace) and model_if_any(workspace, game):
            raise
        failure = error
    sources = [
        each for of, each in live_sources(workspace) if of == game and source in (None, each)
    ]
    for each in corpora_of(workspace, game, source) if sources else ():
        parts += replay_source(workspace, game, each, (since, until), ratings.get(each))
    if not parts:
        cause = failure or (
            f"There is nothing to score. Run `plylake ladder {game}` or ingest rated games, then "
            "`plylake build`."
        )
        few = f" Forecasts need no model, but {FEWEST_GAMES} games with results in one source."
        raise PlylakeError(f"{cause}{few * bool(sources)}")
    return Evaluation(**save_results(workspace, game, parts))
