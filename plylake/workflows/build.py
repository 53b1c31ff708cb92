"""Judge the moves that have no facts yet, rate the ladders, then update the marts."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date

from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.support.workers import cluster_sharing, using
from plylake.warehouse import backlog
from plylake.warehouse.batches import live_sources
from plylake.warehouse.dbt_process import Dbt
from plylake.warehouse.dbt_runner import rebuild_marts, warm_up_if_stale
from plylake.warehouse.limits import memory_limit
from plylake.warehouse.workspace import Home, Workspace


@dataclass(frozen=True)
class Built:
    judged: int  # moves that got their facts in this run
    rated: dict[str, int]  # how many bots, in each GAME/SOURCE whose ratings changed
    ran_dbt: bool  # which it does not if the marts are up to date


def _read_by_policies(workspace: Workspace, only: str | None) -> None:
    for game in dict.fromkeys(name for name, _ in live_sources(workspace)):
        if only in (None, game) and workspace.site_model(game).exists():
            from plylake.skill import people, versions  # which are slow to import

            with versions.changing(workspace, game):
                people.adopt_serving_policy(workspace, game)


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
    select: str | Sequence[str] = (),
    test: bool = False,
    full: bool = False,
    memory: str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    home: Home = None,
) -> Built:
    """Judge new moves, rate bots from their results, then run dbt, and with `test` its tests.

    `judge` names one for the games that have it, and stays chosen.
    The arguments before it limit what is judged now. The marts always cover all facts so far, and
    are only brought up to date, unless `full`. `select` limits dbt to some models, and those
    that they come from. `memory`, such as "4GB", is DuckDB's limit.
    """
    check_dates(since, until)
    memory = memory_limit(memory)
    if any(limit is not None and limit < 0 for limit in (games_per_player, moves_per_player)):
        raise PlylakeError("A limit per player cannot be negative.")
    workspace = Workspace.open(home)
    workspace.note_secret()
    limits = (since, until, games_per_player, moves_per_player)
    is_whole = not rated and all(x is None for x in (game, source, judge, *limits))
    judged, bots, shared = 0, {}, None
    with Dbt(workspace) as dbt:
        if not is_whole or workers is not None or cluster or backlog.waiting(workspace):
            if not rated:  # for which dbt runs twice
                warm_up_if_stale(workspace, dbt)
            # Here, since these take longer to import than an idle build takes in all.
            from plylake.judges.lake import Limits, judge_moves
            from plylake.ladders.rating import rate_ladders

            chosen = Limits(*limits, rated)
            with backlog.clearing(workspace) if is_whole else nullcontext():
                with using(workers, cluster):
                    shared = cluster_sharing(workspace.dealt)
                    judged = judge_moves(
                        workspace, game, source, chosen, judge, memory, on_workers=bool(shared)
                    )
                    if shared:
                        workspace.refresh(-1)
                    _read_by_policies(workspace, game)
                bots = rate_ladders(workspace, backlog.waiting(workspace))
        models = [select] if isinstance(select, str) else select
        ran = rebuild_marts(
            workspace, select=models, test=test, full=full, memory=memory, dbt=dbt, cluster=shared
        )
    return Built(judged, bots, ran)
