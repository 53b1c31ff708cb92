"""Finding a game's judge and model: in the workspace, or among those shipped."""

from collections.abc import Iterator
from pathlib import Path

from plylake.games import CHECKED, CONNECT_FOUR, PLAYABLE
from plylake.games.interface import Game
from plylake.models.saved import SkillModel
from plylake.search.connect_four.judge import SolvingJudge
from plylake.search.equilibrium_judge import EquilibriumJudge
from plylake.search.judge import Judge
from plylake.search.network_judge import NetworkJudge
from plylake.search.stated import StatedJudge
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace, checked_name

SHIPPED = Path(__file__).parents[1] / "shipped"

StoredJudge = Judge | NetworkJudge
AnyJudge = StoredJudge | EquilibriumJudge | StatedJudge


def has_rules(workspace: Workspace, game: str) -> bool:
    """A name from pgx means pgx's game only in a workspace whose agents have played it."""
    return game in CHECKED or (game in PLAYABLE and any(workspace.ladders(game).glob("*")))


def _load_judge(game: Game, path: Path) -> StoredJudge:
    if game.patterns is None:
        return NetworkJudge.load(game, path)
    return (SolvingJudge if game is CONNECT_FOUR else Judge).load(game, path)


def shipped_judge(game: Game) -> AnyJudge:
    """A card game's equilibrium, else the shipped evaluator, else the sources' own evaluations."""
    if game.has_secrets:
        return EquilibriumJudge(game)
    path = SHIPPED / game.name / "judge.npz"
    return _load_judge(game, path) if path.exists() else StatedJudge(game)


def keep_judge(workspace: Workspace, judge: AnyJudge) -> None:
    """Copy a judge into the workspace, so that its models outlive a release with a new one."""
    path = workspace.judges(judge.game.name) / f"{judge.version}.npz"
    if isinstance(judge, StoredJudge) and not path.exists():
        judge.save(path)


def _judges(workspace: Workspace, game: Game) -> Iterator[AnyJudge]:
    yield shipped_judge(game)
    for path in workspace.judges(game.name).glob("*.npz"):
        yield _load_judge(game, path)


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
