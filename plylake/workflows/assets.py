"""Finding a game's judge and model: in the workspace, or among those shipped."""

from collections.abc import Iterator
from pathlib import Path

from plylake.games.interface import Game
from plylake.models.saved import SkillModel
from plylake.search.judge import Judge
from plylake.search.stated import StatedJudge
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace, checked_name

SHIPPED = Path(__file__).parents[1] / "shipped"

AnyJudge = Judge | StatedJudge


def shipped_judge(game: Game) -> AnyJudge:
    """The search, in a game that has an evaluator for it. Else the evaluations of the sources."""
    if game.patterns is None:
        return StatedJudge(game)
    return Judge.load(game, SHIPPED / game.name / "judge.npz")


def keep_judge(workspace: Workspace, judge: AnyJudge) -> None:
    """Copy a judge into the workspace, so that its models outlive a release with a new one."""
    path = workspace.judges(judge.game.name) / f"{judge.version}.npz"
    if isinstance(judge, Judge) and not path.exists():
        judge.save(path)


def _judges(workspace: Workspace, game: Game) -> Iterator[AnyJudge]:
    yield shipped_judge(game)
    for path in workspace.judges(game.name).glob("*.npz"):
        yield Judge.load(game, path)


def find_judge(workspace: Workspace, game: Game, version: str) -> AnyJudge:
    for judge in _judges(workspace, game):
        if judge.version == version:
            return judge
    raise PlylakeError(
        f"The model needs judge {version}, which is not in {workspace.judges(game.name)}. "
        f"Restore it, or run `plylake build` and `plylake train {game.name}`."
    )


def find_model(workspace: Workspace, game: str) -> SkillModel:
    for path in (workspace.model(checked_name(game, "a game")), SHIPPED / game / "model.zip"):
        if path.exists():
            return SkillModel.load(path)
    known = {path.parent.name for path in SHIPPED.glob("*/model.zip")}
    known |= {path.name.partition(".")[0] for path in workspace.model(game).parent.glob("*.zip")}
    raise PlylakeError(
        f"There is no model of {game!r} in {workspace.root}, and none is shipped. Run `plylake "
        f"train {game}` on its bots' games, or choose from: {', '.join(sorted(known))}."
    )
