"""Put a model's estimates on a site's own scale, and save that as the site's model."""

from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from plylake.judges.finding import check_choice
from plylake.skill import training, versions
from plylake.skill.finding import find_model
from plylake.skill.marts import game_marts
from plylake.skill.people import read_by
from plylake.skill.promotion import install_unless, objection_to
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.marts.builds import has_marts
from plylake.warehouse.workspace import Home, Workspace


@dataclass(frozen=True)
class Calibrated:
    path: Path
    source: str | None  # of the people that were used; None if the ladder stood in for them
    players: int
    rated: bool  # whether their ratings were used
    scale: str
    margins: dict[int, float]  # half the width of the 90% interval, by moves or games seen
    promoted: bool  # if not, it is clearly worse than the model that stays


def calibrate(
    game: str,
    *,
    source: str | None = None,
    mean: float | None = None,
    spread: float | None = None,
    since: date | None = None,
    until: date | None = None,
    judge: str | None = None,
    zero_shot: bool = False,
    force: bool = False,
    home: Home = None,
) -> Calibrated:
    """Fit a model to a site's scale, for `estimate` and `place` to use from now on.

    That is the model that `estimate` would use with no calibration, given `judge` and `zero_shot`.

    With the `mean` and `spread` (standard deviation) of the site's ratings, it needs no rated
    player. Otherwise it needs ten or more in `source`, which may be left out if there is one only.
    A model that is clearly worse than the site's present one needs `force` to serve.
    """
    check_choice(game, judge)
    check_dates(since, until)
    if (mean is None) != (spread is None):
        raise PlylakeError("Give both --mean and --spread, or neither to use rated players.")
    if mean is not None and spread is not None and not (abs(mean) < 1e9 and 0 < spread < 1e9):
        raise PlylakeError("The mean must be a number, and the spread a number above 0.")
    workspace, rated = Workspace.locate(home), mean is None
    marts, people, period = None, None, (since, until)
    with ExitStack() as stack:
        if rated or source or has_marts(workspace):
            stack.enter_context(versions.changing(Workspace.open(home), game))
            with game_marts(workspace, game) as marts:
                own = None if judge or zero_shot else versions.without_calibration(workspace, game)
                model = own or training.model_to_calibrate(
                    marts, source, period, judge, zero_shot=zero_shot
                )
                site, current = training.site_to_calibrate(marts, model, source), marts.policy
            if site and model.policy and model.policy.version != current:
                stack.enter_context(read_by(workspace, model.policy))
            marts = stack.enter_context(game_marts(workspace, game))
            if site:
                people = training.people_of_site(marts, model, site, period, rated=rated)
        else:
            model = find_model(workspace, game, judge, zero_shot=zero_shot)
            stack.enter_context(versions.changing(Workspace.create(home), game))
        if model.about.publisher:  # for a refit to start from
            versions.keep_underneath(workspace, model)
        if mean is not None and spread is not None:
            model = training.fit_to_moments(model, people, mean, spread)
        elif marts:
            model = training.fit_to_ratings(marts, model, people)
        objection = None if force else objection_to(workspace, marts, model)
        path = install_unless(objection, workspace, model)
    fitted = model.calibration
    assert fitted
    return Calibrated(
        path=path,
        source=fitted.source,
        players=fitted.lines[0].n_players,
        rated=rated,
        scale=model.about.scale,
        margins={line.n_moves: round(line.margin, model.about.decimals) for line in fitted.lines},
        promoted=objection is None,
    )


def uncalibrate(game: str, *, home: Home = None) -> None:
    """Go back to the model and the scale from before. The site's model is kept, for `rollback`.

    A calibrated model of people goes back to the scale that it was trained on.
    """
    with versions.changing(workspace := Workspace.open(home), game):
        if not workspace.site_model(game).exists():
            raise PlylakeError(f"{game} is not calibrated or trained on people in this workspace.")
        own = versions.without_calibration(workspace, game)
        if own and own.version != versions.serving_version(workspace, game):
            versions.install(workspace, own, versions.CLEARED)
        else:
            versions.retire_site_model(workspace, game)
