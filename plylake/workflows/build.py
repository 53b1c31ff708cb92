"""Judge the moves that have no facts yet, rate the ladders, then rebuild the marts."""

from dataclasses import dataclass
from datetime import date

from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.judge_lake import Limits, judge_moves
from plylake.workflows.rate import rate_ladders


@dataclass(frozen=True)
class Built:
    judged: int  # moves that got their facts in this run
    rated: dict[str, int]  # how many bots, in each GAME/SOURCE whose ratings changed


def build(
    *,
    game: str | None = None,
    source: str | None = None,
    since: date | None = None,
    until: date | None = None,
    games_per_player: int | None = None,
    moves_per_player: int | None = None,
    rated: bool = False,
    judge: str | None = None,
    test: bool = False,
    home: Home = None,
) -> Built:
    """Judge new moves, rate bots from their results, then run dbt, and with `test` its tests.

    `judge` names one for the games that have it, and stays chosen.
    The other arguments limit what is judged now. The marts always cover all facts so far.
    """
    check_dates(since, until)
    if any(limit is not None and limit < 0 for limit in (games_per_player, moves_per_player)):
        raise PlylakeError("A limit per player cannot be negative.")
    workspace = Workspace.open(home)
    limits = Limits(since, until, games_per_player, moves_per_player, rated)
    judged = judge_moves(workspace, game, source, limits, judge)
    bots = rate_ladders(workspace)
    rebuild_marts(workspace, test=test)
    return Built(judged, bots)
