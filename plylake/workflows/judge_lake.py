"""Find the lake's moves that have no facts yet, and judge them."""

import logging
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime

import polars as pl

from plylake.games import GAMES, get_game
from plylake.search.judge import Judge
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices
from plylake.warehouse.catalog import (
    Connection,
    create_table,
    fetch,
    has_rows,
    literal,
    new_connection,
)
from plylake.warehouse.dbt_runner import draft_marts
from plylake.warehouse.lake import new_batch
from plylake.warehouse.queries import read_lake
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Workspace
from plylake.workflows.assets import keep_judge, shipped_judge
from plylake.workflows.judging import facts_of

log = logging.getLogger(__name__)

GAMES_PER_BATCH = 4000  # the most that an interruption can cost


@dataclass(frozen=True)
class Limits:
    """Which moves to judge. The limits per player count from the start of the dates chosen."""

    since: date | None = None
    until: date | None = None
    games_per_player: int | None = None
    moves_per_player: int | None = None
    rated: bool = False


_PENDING = """
    create or replace temp table pending as
    with chosen as (
        select game_id, played_at, source_order from games
        where game = $game and source = $source
            and ($since::date is null or played_at::date >= $since::date)
            and ($until::date is null or played_at::date <= $until::date)
    ),
    own as (
        select game_id, ply, seat, player_id, move_no from moves
        where game = $game and source = $source and move_no is not null
    ),
    appearances as (
        select game_id, seat, player_id, played_at, source_order, count(*) as n_moves,
            -- An unknown player is taken to be a new one in every seat.
            if(player_id is null, [game_id, seat], [player_id]) as player
        from own join chosen using (game_id)
        where not $rated or (game_id, seat) in (select game_id, seat from rated_seats)
        group by all
    ),
    counted as (
        select *, row_number() over career as game_no, sum(n_moves) over career - n_moves as earlier
        from appearances
        window career as (partition by player order by played_at nulls last, source_order, seat)
    )
    select own.game_id, own.ply, counted.source_order
    from own
    join counted on own.game_id = counted.game_id and own.seat = counted.seat
        and own.player_id is not distinct from counted.player_id
    anti join (
        select game_id, ply from facts where game = $game and source = $source and judge = $judge
    ) as judged on own.game_id = judged.game_id and own.ply = judged.ply
    where coalesce(game_no <= $games_per_player::bigint, true)
        and coalesce(earlier + move_no <= $moves_per_player::bigint, true)
"""

_MOVES = """
    select game_id, ply, action, chance, pending.source_order is not null as wanted
    from moves
    join (
        select distinct game_id, source_order from pending
        where source_order between $first and $last
    ) as chosen using (game_id)
    left join pending using (game_id, ply)
    where game = $game and source = $source
    order by chosen.source_order, ply
"""


def _rated_seats(workspace: Workspace) -> pl.DataFrame:
    """Who counts as rated is defined once, in dbt, so dbt is asked."""
    selection = ("run", "--select", "+seat_ratings")
    with (
        draft_marts(workspace, "Finding the rated seats with dbt", *selection) as draft,
        new_connection() as connection,
    ):
        connection.execute(f"attach {literal(str(draft))} as draft (read_only)")
        return fetch(
            connection, "select game_id, seat from draft.seat_ratings where rating is not null"
        )


def _refuse_contestant(lake: Connection, judge: Judge, source: str) -> None:
    query = "select 1 from players where game = ? and source = ? and training_run in ?"
    if has_rows(lake, query, [judge.game.name, source, list(judge.training_runs)]):
        raise PlylakeError(
            f"The agents in {source!r} come from the judge's own training run, so it would "
            "favour them. Make a ladder with another seed."
        )


def _adopt(workspace: Workspace, lake: Connection, judge: Judge) -> None:
    """Record that the marts are to use this judge's facts."""
    keep_judge(workspace, judge)
    query = "select arg_max(judge, chosen_at) from judges where game = ?"
    if (current := fetch(lake, query, [judge.game.name]).item()) == judge.version:
        return
    if current is not None:
        log.warning(
            "The judge changes from %s to %s. The marts will hold only the moves that it has "
            "judged, and models must be trained again to be evaluated.",
            current,
            judge.version,
        )
    row = {"judge": judge.version, "chosen_at": datetime.now(UTC).replace(tzinfo=None)}
    with new_batch(workspace, judge.game.name, OWN_SOURCE) as writer:
        writer.add({"judges": pl.DataFrame([row])})


def _judge_source(
    workspace: Workspace, lake: Connection, judge: Judge, source: str, limits: Limits
) -> int:
    _refuse_contestant(lake, judge, source)
    where = {"game": judge.game.name, "source": source}
    lake.execute(_PENDING, {**where, **asdict(limits), "judge": judge.version})
    games = fetch(lake, "select source_order, count(*) as n from pending group by 1 order by 1")
    total = int(games["n"].sum())
    if not total:
        return 0
    with progress.task(f"Judging {total:,} moves of {source}", total) as advance:
        for part in slices(len(games), GAMES_PER_BATCH):
            order = games["source_order"][part]
            moves = fetch(lake, _MOVES, {**where, "first": order[0], "last": order[-1]})
            facts = facts_of(judge, moves, advance)
            with new_batch(workspace, judge.game.name, source) as writer:
                writer.add({"facts": facts})
    return total


def judge_moves(workspace: Workspace, game: str | None, source: str | None, limits: Limits) -> int:
    """Give facts to the chosen moves that lack them, and return how many there were."""
    names = [get_game(game).name] if game is not None else list(GAMES)
    with workspace.lock("judge"), read_lake(workspace) as lake:
        query = "select distinct game, source from games where game in ? order by all"
        present = lake.execute(query, [names]).fetchall()
        chosen = [(name, each) for name, each in present if source in (None, each)]
        if source is not None and not chosen:
            sources = ", ".join(each for _, each in present) or "none"
            raise PlylakeError(f"No games have the source {source!r}. The sources are: {sources}.")
        nobody = pl.DataFrame(schema={"game_id": pl.Int64, "seat": pl.Int16})
        rated = _rated_seats(workspace) if limits.rated else nobody
        create_table(lake, "rated_seats", rated.to_arrow())
        judges = {name: shipped_judge(get_game(name)) for name, _ in chosen}
        for judge in judges.values():
            _adopt(workspace, lake, judge)
        return sum(
            _judge_source(workspace, lake, judges[name], each, limits) for name, each in chosen
        )
