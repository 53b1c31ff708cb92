"""Find the lake's moves that have no facts yet, and judge them."""

from functools import partial

import polars as pl

from plylake.judges.adoption import adopt_judge, current_judge, refuse_contestant
from plylake.judges.facts import facts_of
from plylake.judges.finding import check_choice, choices_of
from plylake.judges.pending import Limits, Pending
from plylake.judges.protocol import Judge
from plylake.rules.registry import checked_games, get_game
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.workers import spread
from plylake.warehouse.batches import live_files, live_sources
from plylake.warehouse.catalog import Connection, create_table, fetch, literal, new_connection
from plylake.warehouse.dbt_runner import draft_marts
from plylake.warehouse.queries import read_lake
from plylake.warehouse.rules import has_rules
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.studies import only_rates
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import appending


def _rated_seats(workspace: Workspace, memory: str | None) -> pl.DataFrame:
    """Who counts as rated is defined once, in dbt, so dbt is asked."""
    selection = ("run", "--select", "+seat_ratings")
    with (
        draft_marts(
            workspace, "Finding the rated seats with dbt", *selection, memory=memory
        ) as draft,
        new_connection() as connection,
    ):
        connection.execute(f"attach {literal(str(draft))} as draft (read_only)")
        return fetch(
            connection, "select game_id, seat from draft.seat_ratings where rating is not null"
        )


def _judge_source(
    workspace: Workspace, lake: Connection, judge: Judge, source: str, limits: Limits
) -> int:
    refuse_contestant(lake, judge, source)
    pending = Pending(workspace, lake, judge, source, limits)
    description = f"Judging {pending.total:,} moves of {source}"
    with (
        appending(workspace, judge.game.name, source) as writer,
        progress.task(description, pending.total, show=pending.total > 0) as advance,
    ):
        work = partial(facts_of, judge)
        for facts in spread(work, pending.tasks(), advance, holds_gil=judge.game.holds_gil):
            writer.write("facts", facts)
            writer.commit_if_due()
    pending.finish(writer.committed)
    return pending.total


def _sources_to_judge(
    workspace: Workspace, game: str | None, source: str | None
) -> list[tuple[str, str]]:
    """Each chosen game and source that has rules and games. Raises for a name that is unknown."""
    present = [
        (name, each, bool(live_files(workspace, "games", name, each)))
        for name, each in live_sources(workspace)
        if each != OWN_SOURCE
    ]
    known = sorted({*checked_games(), *(name for name, _, _ in present)})
    if game is not None and game not in known:
        raise PlylakeError(f"There is no game called {game!r}. Choose from: {', '.join(known)}.")
    present = [row for row in present if game in (None, row[0])]
    sources = sorted({each for _, each, _ in present})
    if source is not None and source not in sources:
        raise PlylakeError(
            f"There is no source called {source!r}{f' for {game}' if game else ''}. The sources "
            f"are: {', '.join(sources) or 'none'}."
        )
    return [
        (name, each)
        for name, each, has_games in present
        if has_games
        and has_rules(workspace, name)
        and (source == each or (source is None and not only_rates(workspace, name, each)))
    ]


def judge_moves(
    workspace: Workspace,
    game: str | None,
    source: str | None,
    limits: Limits,
    judge: str | None = None,
    memory: str | None = None,
) -> int:
    """Give facts to the chosen moves that lack them, and return how many there were."""
    with workspace.lock("judge"), read_lake(workspace) as lake:
        chosen = _sources_to_judge(workspace, game, source)
        nobody = pl.DataFrame(schema={"game_id": pl.Int64, "seat": pl.Int16})
        rated = _rated_seats(workspace, memory) if limits.rated and chosen else nobody
        create_table(lake, "rated_seats", rated.to_arrow())
        games = list(dict.fromkeys(name for name, _ in chosen))
        if not any(judge in choices_of(name) for name in games):
            check_choice(games[0] if games else game or "the lake", judge)
        judges = {name: current_judge(workspace, get_game(name), judge) for name in games}
        for each in judges.values():
            adopt_judge(workspace, each)
        return sum(
            _judge_source(workspace, lake, judges[name], each, limits) for name, each in chosen
        )
