"""Finding a game's model: in the workspace, or among those shipped."""

from functools import lru_cache
from pathlib import Path

from plylake.judges.finding import FILES_KEPT, choices_of, name_of, shipped_file
from plylake.rules.registry import games_with, spec_of
from plylake.skill.model import SkillModel
from plylake.support.errors import NotFound, PlylakeError, Unavailable
from plylake.support.files import stamp_of
from plylake.warehouse.workspace import Workspace, checked_name


@lru_cache(FILES_KEPT)
def _model_in(path: Path, _stamp: object) -> SkillModel:
    return SkillModel.load(path)


def load_model(path: Path) -> SkillModel:
    """It is read again only once the file has changed, which is how a server sees a new one."""
    return _model_in(path, stamp_of(path))


def shipped_model(game: str, judge: str | None = None) -> Path:
    is_usual = judge not in choices_of(game)[1:]
    return shipped_file(game, "model.zip" if is_usual else f"model-{judge}.zip")


def own_model(workspace: Workspace, game: str) -> SkillModel | None:
    """The workspace's model of agents."""
    try:
        return load_model(workspace.model(game))
    except (FileNotFoundError, Unavailable):  # training is the way out of a damaged model
        return None


def modelled_games(workspace: Workspace) -> list[str]:
    own = {path.name.partition(".")[0] for path in workspace.root.glob("models/[a-z]*.zip")}
    own = {x for x in own if workspace.model(x).exists() or workspace.site_model(x).exists()}
    return sorted({*own, *games_with(lambda spec: spec.files("shipped/model.zip"))})


def find_model(
    workspace: Workspace, game: str, judge: str | None = None, *, for_site: bool = False
) -> SkillModel:
    """The workspace's, unless it is for another judge than the one named, else the shipped one.

    It has seen only agents, unless `for_site` lets one come first that was fitted to people.
    """
    own, judges = workspace.model(checked_name(game, "a game")), spec_of(game).judges
    for path in filter(Path.exists, [workspace.site_model(game), own] if for_site else [own]):
        model = load_model(path)
        if len(judges) < 2 or judge in (None, name_of(model.about.judge)):
            return model
    if (path := shipped_model(game, judge)).exists():
        return load_model(path)
    if len(judges) > 1:
        judge = judge or next(iter(judges))
        raise PlylakeError(
            f"No model of {game} ships for the judge {judge!r}. Run `plylake ladder {game}`, "
            f"`plylake build --judge {judge}` and `plylake train {game}`."
        )
    raise NotFound(
        f"There is no model of {game!r} in {workspace.root}, and none is shipped. Run `plylake "
        f"train {game}` on its bots' games, or choose from: {', '.join(modelled_games(workspace))}."
    )
