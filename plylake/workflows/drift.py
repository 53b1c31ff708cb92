"""Compare recent players' features with those that the serving model was fitted on."""

from datetime import date

from plylake.skill.careers import careers_in
from plylake.skill.drift import FEWEST_PLAYERS, Drift, drift_in
from plylake.skill.estimator import serving_model
from plylake.support.errors import PlylakeError
from plylake.warehouse.sources import corpora_of
from plylake.warehouse.workspace import Home, Workspace


def drift(
    game: str, *, source: str | None = None, since: date | None = None, home: Home = None
) -> list[Drift]:
    """Check each source that has enough recent people: by default, in its last seven days."""
    workspace = Workspace.open(home)
    model, found = serving_model(workspace, game), []
    for each in corpora_of(workspace, game, source):
        with careers_in(workspace, model, each) as careers:
            if checked := drift_in(careers, since):
                found.append(checked)
    if not found:
        raise PlylakeError(
            f"A drift check needs {FEWEST_PLAYERS} people who have played {game} recently in one "
            "source. Try an earlier --since."
        )
    return found
