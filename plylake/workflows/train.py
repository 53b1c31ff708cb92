"""Fit a game's model on a ladder or on people, and save it in the workspace."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import polars as pl

from plylake.skill import training, versions
from plylake.skill.finding import own_model, shipped_model
from plylake.skill.incumbent import against_shipped
from plylake.skill.labels import KIND_OF, LATER_RESULTS, check_kind, results_reliability
from plylake.skill.ladder_checks import choose_ladder, label_reliability
from plylake.skill.marts import GameMarts, game_marts
from plylake.skill.model import SkillModel
from plylake.skill.people import Syllabus, people_to_learn, source_to_learn
from plylake.skill.promotion import install_unless, objection_to
from plylake.skill.refitting import ladder_shift
from plylake.skill.scorecard import Scorecard, scorecard
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.workspace import Home, Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    path: Path
    ladder: str  # or the people's source
    agents: int  # or people
    observations: int
    features: tuple[str, ...]
    unit: str  # what N counts: "move" or "game"
    scale: str
    reliability: float | None  # split-half, of labels fitted to results; None for supplied ones
    on_people: bool
    promoted: bool  # if not, it is clearly worse than the model that stays
    labels: str | None  # the people's: "ratings", "results" or "none"
    score: Scorecard


def _finish(
    workspace: Workspace,
    marts: GameMarts,
    model: SkillModel,
    rows: pl.DataFrame,
    reliability: float | None,
    *,
    force: bool,
) -> Trained:
    score = scorecard(marts, model, rows, old := versions.replaced_by(workspace, model))
    contest = against_shipped(marts, model, rows) if model.about.on_people else None
    score = replace(score, previous_rho=contest.shipped) if contest else score
    model.about.rhos = {score.n_moves: round(score.rho, 4)}
    objection = None if force else objection_to(workspace, marts, model, rows)
    if old and model.about.on_people and score.low <= 0 and not force:
        objection = objection or "it is no better than giving every player the same rating"
    if contest and contest.is_lost and not force:
        objection = (
            f"it ranks its players at ρ = {contest.new:.2f} and the shipped model at "
            f"{contest.shipped:.2f}, which `plylake calibrate {marts.game}` puts on your scale"
        )
    return Trained(
        path=install_unless(objection, workspace, model),
        ladder=model.about.ladder,
        agents=rows["player_id"].n_unique(),
        observations=len(rows),
        features=tuple(model.about.columns),
        unit=model.about.unit,
        scale=model.about.scale,
        reliability=reliability,
        on_people=model.about.on_people,
        promoted=objection is None,
        labels=KIND_OF.get(model.about.labels or ""),
        score=score,
    )


def _on_agents(
    workspace: Workspace, game: str, ladder: str | None, features: Sequence[str] | None, force: bool
) -> Trained:
    is_first = not (workspace.model(game).exists() or workspace.site_model(game).exists())
    was_of_people = is_first and shipped_model(game) != shipped_model(game, zero_shot=True)
    with game_marts(workspace, game) as marts, progress.task("Training LightGBM"):
        rows = training.agents_to_learn(marts, choose_ladder(workspace, marts, ladder), features)
        shift = 0.0 if force else ladder_shift(marts, own_model(workspace, game), rows)
        model = training.fit_on_agents(marts, rows.with_columns(pl.col("rating") + shift))
        model.about.shift, reliability = shift, label_reliability(marts, rows)
        trained = _finish(workspace, marts, model, rows, reliability, force=force)
    if trained.promoted and was_of_people:
        log.warning(
            "Estimates now come from this model, on the agents' scale. The shipped one has learnt "
            f"from people and ranks them better: `plylake rollback {game}` goes back to it."
        )
    elif trained.promoted and workspace.site_model(game).exists():
        log.warning(
            "Estimates still come from the site's model. To use this one, run `plylake calibrate "
            f"{game}` again, or with --clear."
        )
    return trained


def _on_people(workspace: Workspace, game: str, syllabus: Syllabus, force: bool) -> Trained:
    with people_to_learn(workspace, game, syllabus) as people, progress.task("Training LightGBM"):
        rows, reliability = training.with_enough_people(people.rows), None
        model = people.fit(rows)
        if model.about.labels == LATER_RESULTS:
            reliability = results_reliability(people.marts, syllabus.source, syllabus.period, rows)
        trained = _finish(workspace, people.marts, model, rows, reliability, force=force)
    return trained


def train(
    game: str,
    *,
    ladder: str | None = None,
    people: str | None = None,
    labels: str | None = None,
    since: date | None = None,
    until: date | None = None,
    features: Sequence[str] | None = None,
    force: bool = False,
    home: Home = None,
) -> Trained:
    """Fit the rating, its interval and the tiers on a ladder of agents, or on the source `people`.

    Unless told, it uses the ladder that it used before, else the largest, else the people who are
    there, and every column of the dbt models tagged `features`. `labels` are "ratings", "results"
    or "none", by default the best that the people have, and the dates choose among their games.
    A model that is clearly worse than the present one needs `force` to serve.
    """
    check_dates(since, until)
    check_kind(labels)
    if people is not None and ladder is not None:
        raise PlylakeError("Choose --ladder or --people, not both.")
    workspace = Workspace.open(home)
    with versions.changing(workspace, game):
        with game_marts(workspace, game) as marts:
            source = source_to_learn(marts, ladder, people, labels)
        if source:
            syllabus = Syllabus(source, (since, until), labels, features)
            return _on_people(workspace, game, syllabus, force)
        if since or until:
            raise PlylakeError("A ladder's games have no dates. --since and --until need --people.")
        return _on_agents(workspace, game, ladder, features, force)
