"""Fit a game's model on a ladder or on rated people, and save it in the workspace."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from plylake.skill import popularity, training, versions
from plylake.skill.finding import own_model
from plylake.skill.ladder_checks import choose_ladder, label_reliability
from plylake.skill.marts import game_marts
from plylake.skill.observations import people_in
from plylake.skill.promotion import install_unless, objection_to
from plylake.skill.refitting import ladder_shift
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


def train(
    game: str,
    *,
    ladder: str | None = None,
    people: str | None = None,
    since: date | None = None,
    until: date | None = None,
    features: Sequence[str] | None = None,
    force: bool = False,
    home: Home = None,
) -> Trained:
    """Fit the rating, its interval and the tiers on agents alone, or on the source `people`.

    Unless told, it uses the ladder that it used before, else the largest, and every column of the
    dbt models tagged `features`. People also bring their opening popularity, and the dates choose
    among their games. A model that is clearly worse than the present one needs `force` to serve.
    """
    check_dates(since, until)
    if people is not None and ladder is not None:
        raise PlylakeError("Choose --ladder or --people, not both.")
    if people is None and (since or until):
        raise PlylakeError("A ladder's games have no dates. --since and --until need --people.")
    workspace = Workspace.open(home)
    with (
        versions.changing(workspace, game),
        game_marts(workspace, game) as marts,
        progress.task("Training LightGBM"),
    ):
        if people is None:
            rows = training.agents_to_learn(
                marts, choose_ladder(workspace, marts, ladder), features
            )
            shift = 0.0 if force else ladder_shift(marts, own_model(workspace, game), rows)
            model = training.fit_on_agents(marts, rows.with_columns(pl.col("rating") + shift))
            model.about.shift, reliability = shift, label_reliability(marts, rows)
        else:
            [source], period = marts.sites(people), (since, until)
            rows = training.with_enough_people(people_in(marts, source, period, features or None))
            model, reliability = training.fit_on_people(marts, source, rows), None
        objection = None if force else objection_to(workspace, marts, model, rows)
        path = install_unless(objection, workspace, model)
    if path == workspace.model(game) and workspace.site_model(game).exists():
        log.warning(
            "Estimates still come from the site's model. To use this one, run `plylake calibrate "
            f"{game}` again, or with --clear."
        )
    return Trained(
        path=path,
        ladder=model.about.ladder,
        agents=rows["player_id"].n_unique(),
        observations=len(rows),
        features=(*model.about.columns, *(popularity.FEATURES if model.book else ())),
        unit=model.about.unit,
        scale=model.about.scale,
        reliability=reliability,
        on_people=model.about.on_people,
        promoted=objection is None,
    )
