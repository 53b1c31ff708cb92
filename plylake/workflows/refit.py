"""Fit the serving model again on today's marts, and promote it if it is no worse."""

import logging
from dataclasses import dataclass

from plylake.skill import versions
from plylake.skill.finding import find_model
from plylake.skill.labels import check_kind
from plylake.skill.model import SkillModel, version_of
from plylake.skill.refitting import Wish, as_it_would_serve, fit_again
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Home, Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Refitted:
    outcome: str  # promoted, refused or unchanged
    version: str  # of the new model
    previous: str | None  # of the one that was serving
    players: int  # held out
    error: float  # the mean absolute error on them
    previous_error: float | None
    shift: float  # added to the labels, to keep the scale where it was


def _decide(
    workspace: Workspace,
    fitted: SkillModel,
    live: SkillModel | None,
    scores: tuple[int, float, float | None],
    objection: str | None,
    *,
    force: bool,
) -> Refitted:
    (_, error, to_beat), model = scores, as_it_would_serve(fitted, live)
    game, version = model.about.game, version_of(model.to_bytes())
    previous, history = (
        versions.serving_version(workspace, game),
        versions.history_of(workspace, game),
    )
    was_undone = any(x.event == versions.ROLLED_BACK and x.previous == version for x in history)
    if version == previous:
        outcome = "unchanged"
    elif force or (not (was_undone or objection) and (to_beat is None or error <= to_beat)):
        if fitted is not model:  # for a later calibration to start from
            versions.keep_underneath(workspace, fitted)
        versions.install(workspace, model, outcome := versions.PROMOTED, scores)
    else:
        if was_undone:
            log.warning("This very model, %s, was rolled back before.", version)
        elif objection:
            log.warning("The new model does not replace the present one: %s.", objection)
        versions.note(workspace, game, outcome := versions.REFUSED, version, previous, scores)
    return Refitted(outcome, version, previous, *scores, model.about.shift)


def refit(
    game: str,
    *,
    ladder: str | None = None,
    people: str | None = None,
    labels: str | None = None,
    force: bool = False,
    home: Home = None,
) -> Refitted:
    """Make the serving model again, in the way that it was made, without a fifth of the players.

    It is promoted if its error on those players is no larger, or with `force` in any case. `people`
    and `labels` are as for `train`, and change how it is made.
    """
    check_kind(labels)
    if people is not None and ladder is not None:
        raise PlylakeError("Choose --ladder or --people, not both.")
    workspace = Workspace.open(home)
    with versions.changing(workspace, game):
        live, has_site = None, workspace.site_model(game).exists()
        if versions.serving_version(workspace, game):
            live = find_model(workspace, game, for_site=True, zero_shot=not has_site)
        with fit_again(workspace, game, live, Wish(ladder, people, labels)) as found:
            fitted, scores, objection = found
            refitted = _decide(workspace, fitted, live, scores, objection, force=force)
    return refitted
