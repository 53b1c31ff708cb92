"""Finding a game's judges and model: in the workspace, or among those shipped."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from plylake.games import BACKGAMMON, BELOTE, CHESS, OTHELLO
from plylake.games.interface import Game
from plylake.models.saved import SkillModel
from plylake.search.belote.judge import DoubleDummyJudge
from plylake.search.equilibrium_judge import EquilibriumJudge
from plylake.search.judge import Judge
from plylake.search.network_judge import NetworkJudge
from plylake.search.rules_judge import RulesJudge
from plylake.search.stated import StatedJudge
from plylake.search.uci import find_program
from plylake.search.uci_judge import DEPTHS, UciJudge, are_comparable
from plylake.support.errors import NotFound, PlylakeError
from plylake.support.files import stamp_of
from plylake.warehouse.workspace import Workspace, checked_name

SHIPPED = Path(__file__).parents[1] / "shipped"
FILES_KEPT = 16  # of judges in memory, and of models

StoredJudge = Judge | NetworkJudge
AnyJudge = StoredJudge | DoubleDummyJudge | EquilibriumJudge | RulesJudge | StatedJudge | UciJudge

FAST, STRONG, DEEP, STATED, RULES = "fast", "strong", "deep", "stated", "rules"
# Judges that search further with the fast one's weights: from so many squares, to the end.
EXACT_FROM = {STRONG: 12, DEEP: 18}
# The games that have a choice of judges, with the usual one first.
CHOICES = {
    OTHELLO.name: (FAST, STRONG, DEEP),
    CHESS.name: (STATED, *DEPTHS),
    BACKGAMMON.name: (STRONG, FAST),
}


def name_of(version: str | None) -> str | None:
    """The judge's name, with which its version begins."""
    return version and version.partition("-")[0]


def choices_of(game: str) -> tuple[str, ...]:
    return (*CHOICES.get(game, (FAST,)), RULES)


def check_choice(game: str, name: str | None) -> None:
    if name not in (None, *choices_of(game)):
        raise PlylakeError(f"{game} has no judge {name!r}. Choose {' or '.join(choices_of(game))}.")


@lru_cache(FILES_KEPT)
def _judge_in(game: Game, path: Path, _stamp: object, name: str | None) -> StoredJudge:
    if game.patterns is None:
        return NetworkJudge.load(game, path)
    judge = Judge.load(game, path)
    if name not in EXACT_FROM:
        return judge
    return replace(judge, name=name, depth=7, exact_from=EXACT_FROM[name], margin=4)


def _load_judge(game: Game, path: Path, name: str | None = None) -> StoredJudge:
    return _judge_in(game, path, stamp_of(path), name)


@lru_cache(FILES_KEPT)
def _model_in(path: Path, _stamp: object) -> SkillModel:
    return SkillModel.load(path)


def load_model(path: Path) -> SkillModel:
    """It is read again only once the file has changed, which is how a server sees a new one."""
    return _model_in(path, stamp_of(path))


def shipped_judge(game: Game, name: str | None = None) -> AnyJudge:
    """By default a card game's equilibrium, else the evaluator, else the sources' evaluations."""
    check_choice(game.name, name)
    if name == RULES:
        return RulesJudge(game)
    if game is BELOTE:
        return DoubleDummyJudge(game)
    if game.has_secrets:
        return EquilibriumJudge(game)
    if game is CHESS and name in DEPTHS:
        return UciJudge(game, name, find_program())
    name = name or choices_of(game.name)[0]
    if (own := SHIPPED / game.name / f"judge-{name}.npz").exists():
        return _load_judge(game, own)
    path = SHIPPED / game.name / "judge.npz"
    return _load_judge(game, path, name) if path.exists() else StatedJudge(game)


def keep_judge(workspace: Workspace, judge: AnyJudge) -> None:
    """Copy a judge into the workspace, so that its models outlive a release with a new one."""
    path = workspace.judges(judge.game.name) / f"{judge.version}.npz"
    if isinstance(judge, StoredJudge) and not path.exists():
        judge.save(path)


def _judges(workspace: Workspace, game: Game, name: str | None) -> Iterator[AnyJudge]:
    yield shipped_judge(game, name if name in choices_of(game.name) else None)
    for path in workspace.judges(game.name).glob("*.npz"):
        yield _load_judge(game, path)


def find_judge(workspace: Workspace, game: Game, version: str) -> AnyJudge:
    for judge in _judges(workspace, game, name_of(version)):
        if are_comparable(judge.version, version):
            return judge
        if isinstance(judge, UciJudge):
            raise PlylakeError(
                f"The model needs judge {version}, and {judge.program} gives {judge.version}. Set "
                "PLYLAKE_UCI to that engine (any Stockfish from 15.1 on stands in for another), or "
                "make a model for yours: `plylake ladder chess`, "
                f"`plylake build --judge {judge.name}` and `plylake train chess`."
            )
    raise PlylakeError(
        f"The model needs judge {version}, and none in {workspace.judges(game.name)} gives "
        "its facts. Restore it if it was lost, or run `plylake build` and "
        f"`plylake train {game.name}`."
    )


def shipped_model(game: str, judge: str | None = None) -> Path:
    is_usual = judge not in choices_of(game)[1:]
    return SHIPPED / game / ("model.zip" if is_usual else f"model-{judge}.zip")


def modelled_games(workspace: Workspace) -> list[str]:
    own = {path.name.partition(".")[0] for path in workspace.root.glob("models/[a-z]*.zip")}
    shipped = {path.parent.name for path in SHIPPED.glob("*/model.zip")}
    return sorted(
        shipped
        | {x for x in own if workspace.model(x).exists() or workspace.site_model(x).exists()}
    )


def find_model(
    workspace: Workspace, game: str, judge: str | None = None, *, for_site: bool = False
) -> SkillModel:
    """The workspace's, unless it is for another judge than the one named, else the shipped one.

    It has seen only agents, unless `for_site` lets one come first that was fitted to people.
    """
    own = workspace.model(checked_name(game, "a game"))
    for path in filter(Path.exists, [workspace.site_model(game), own] if for_site else [own]):
        model = load_model(path)
        if game not in CHOICES or judge in (None, name_of(model.about.judge)):
            return model
    if (path := shipped_model(game, judge)).exists():
        return load_model(path)
    if game in CHOICES:
        judge = judge or CHOICES[game][0]
        raise PlylakeError(
            f"No model of {game} ships for the judge {judge!r}. Run `plylake ladder {game}`, "
            f"`plylake build --judge {judge}` and `plylake train {game}`."
        )
    raise NotFound(
        f"There is no model of {game!r} in {workspace.root}, and none is shipped. Run `plylake "
        f"train {game}` on its bots' games, or choose from: {', '.join(modelled_games(workspace))}."
    )
