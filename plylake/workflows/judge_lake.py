"""Find the lake's moves that have no facts yet, and judge them."""

from dataclasses import asdict, dataclass
from datetime import date

import polars as pl

from plylake.games import CHECKED, get_game
from plylake.games.interface import Game
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices
from plylake.warehouse.catalog import (
    Connection,
    create_table,
    fetch,
    literal,
    new_connection,
)
from plylake.warehouse.dbt_runner import draft_marts
from plylake.warehouse.lake import new_batch
from plylake.warehouse.queries import read_lake
from plylake.warehouse.studies import only_rates
from plylake.warehouse.workspace import Workspace
from plylake.workflows.assets import AnyJudge, check_choice, choices_of, has_rules
from plylake.workflows.judges import adopt_judge, current_judge, refuse_contestant
from plylake.workflows.judging import facts_of, with_context

GAMES_PER_BATCH = 4000  # the most that an interruption can cost
BYTES_PER_BATCH = 2**29  # of positions, which in some of pgx's games are large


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

_BATCH_GAMES = """
    create or replace temp table batch_games as
    select game_id, source_order, setup from games
    where game = $game and source = $source
        and game_id in (select game_id from pending where source_order between $first and $last)
"""

_MOVES = """
    select game_id, ply, action, chance, setup, wanted.ply is not null as wanted
    from moves
    join batch_games using (game_id)
    left join (
        select game_id, ply from pending where source_order between $first and $last
    ) as wanted using (game_id, ply)
    where game = $game and source = $source
    order by source_order, ply
"""

_TELEMETRY = """
    select game_id, ply, name, value from telemetry
    semi join batch_games using (game_id)
    where game = $game and source = $source and ply is not null and name in $names
"""

_SOURCES = """
    select game, source, bool_or(has_games) from (
        select game, source, true as has_games from games
        union select game, source, false from ratings
        union select game, source, false from telemetry
        union select game, source, false from rejects
    )
    group by all order by all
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


def games_per_batch(game: Game) -> int:
    if game.adapter is None:
        return GAMES_PER_BATCH
    return min(GAMES_PER_BATCH, BYTES_PER_BATCH // (game.state.itemsize * game.max_steps) + 1)


def _moves_between(
    lake: Connection, judge: AnyJudge, source: str, first: int, last: int
) -> pl.DataFrame:
    """The games with pending moves between these places in the source, as `facts_of` takes them."""
    where, places = {"game": judge.game.name, "source": source}, {"first": first, "last": last}
    lake.execute(_BATCH_GAMES, {**where, **places})
    moves = fetch(lake, _MOVES, {**where, **places})
    if not judge.telemetry:
        return moves
    telemetry = fetch(lake, _TELEMETRY, {**where, "names": list(judge.telemetry)})
    return with_context(judge, moves, {"telemetry": telemetry})


def _judge_source(
    workspace: Workspace, lake: Connection, judge: AnyJudge, source: str, limits: Limits
) -> int:
    refuse_contestant(lake, judge, source)
    where = {"game": judge.game.name, "source": source}
    lake.execute(_PENDING, {**where, **asdict(limits), "judge": judge.version})
    games = fetch(lake, "select source_order, count(*) as n from pending group by 1 order by 1")
    total = int(games["n"].sum())
    if not total:
        return 0
    with progress.task(f"Judging {total:,} moves of {source}", total) as advance:
        for part in slices(len(games), games_per_batch(judge.game)):
            order = games["source_order"][part]
            moves = _moves_between(lake, judge, source, order[0], order[-1])
            facts = facts_of(judge, moves, advance)
            with new_batch(workspace, judge.game.name, source) as writer:
                writer.add({"facts": facts})
    return total


def _sources_to_judge(
    workspace: Workspace, lake: Connection, game: str | None, source: str | None
) -> list[tuple[str, str]]:
    """Each chosen game and source that has rules and games. Raises for a name that is unknown."""
    present = lake.execute(_SOURCES).fetchall()
    known = sorted({*CHECKED, *(name for name, _, _ in present)})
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
) -> int:
    """Give facts to the chosen moves that lack them, and return how many there were."""
    with workspace.lock("judge"), read_lake(workspace) as lake:
        chosen = _sources_to_judge(workspace, lake, game, source)
        nobody = pl.DataFrame(schema={"game_id": pl.Int64, "seat": pl.Int16})
        rated = _rated_seats(workspace) if limits.rated and chosen else nobody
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
