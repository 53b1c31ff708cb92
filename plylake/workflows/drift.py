"""Compare recent players' features with those that the serving model was fitted on."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from plylake.skill.careers import PLAYERS_AT_ONCE, Careers, careers_in
from plylake.skill.drift import compared
from plylake.skill.estimator import read_tables, serving_model
from plylake.skill.model import SkillModel
from plylake.support import notices, progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.results import headline
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.sources import corpora_of

RECENT_DAYS = 7
FEWEST_PLAYERS = 20


@dataclass(frozen=True)
class Drift:
    source: str
    since: date | None  # None if the games have no dates
    players: int
    n_moves: int  # read of each, or games where the model reads those
    model_version: str
    reference: str  # the source of the players compared with
    features: pl.DataFrame

    @property
    def drifted(self) -> list[str]:
        return self.features.filter("drifted")["feature"].to_list()


def _recent(careers: Careers, since: date | None) -> tuple[int, pl.DataFrame] | None:
    """The largest N up to the headline one that enough people reach, and their windows."""
    about, amounts = careers.model.about, [each.n_moves for each in careers.model.reader.budgets]
    most = headline(about.game, about.unit, amounts)
    for steps in (each for each in reversed(amounts) if each <= most):
        windows = careers.windows(steps, since=since)
        players = windows.group_by("player_id").agg(
            pl.sum("steps"), pl.max("played_at", "source_order")
        )
        if len(players := players.filter(pl.col("steps") >= steps)) >= FEWEST_PLAYERS:
            latest = players.top_k(PLAYERS_AT_ONCE, by=["played_at", "source_order", "player_id"])
            return steps, windows.join(latest, "player_id", "semi")
    return None


def _reference(model: SkillModel, steps: int) -> tuple[str, dict[str, list[float]], int]:
    """Whose features they are, their quantiles, and how many players those come from."""
    line, budget = model.line_for(steps), model.reader.budget_for(steps)
    if model.calibration and line and line.deciles and line.n_moves == steps:
        return str(model.calibration.source), line.deciles, line.n_players
    rough = {name: [low, budget.typical[name], high] for name, (low, high) in budget.usual.items()}
    return model.about.ladder, budget.deciles or rough, budget.n_players


def _of_source(
    workspace: Workspace, model: SkillModel, source: str, since: date | None
) -> Drift | None:
    with careers_in(workspace, model, source) as careers:
        if since is None and (last := careers.latest_day()):
            since = last - timedelta(days=min(RECENT_DAYS - 1, last.toordinal() - 1))
        if (recent := _recent(careers, since)) is None:
            return None
        steps, tables = recent[0], careers.tables(recent[1])
    with notices.collected(), progress.task(f"Reading the recent players in {source}"):
        reading = read_tables(workspace, model, tables, source, steps)
    model, features = reading.model, reading.players["features"].struct.unnest()
    whose, marks, count = _reference(model, steps)
    rows = compared(features.select(list(model.about.columns)), marks, count, model.about.typical)
    return Drift(source, since, len(features), steps, model.version, whose, rows)


def drift(
    game: str, *, source: str | None = None, since: date | None = None, home: Home = None
) -> list[Drift]:
    """Check each source that has enough recent people: by default, in its last seven days."""
    workspace = Workspace.open(home)
    model = serving_model(workspace, game)
    checks = (
        _of_source(workspace, model, each, since) for each in corpora_of(workspace, game, source)
    )
    if not (found := list(filter(None, checks))):
        raise PlylakeError(
            f"A drift check needs {FEWEST_PLAYERS} people who have played {game} recently in one "
            "source. Try an earlier --since."
        )
    return found
