"""Find the lake's moves that have no facts yet, and judge them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

import polars as pl

from plylake.judges.facts import facts_of, with_context
from plylake.judges.finding import (
    adopt_judge,
    check_choice,
    choices_of,
    current_judge,
    refuse_contestant,
)
from plylake.judges.protocol import Judge
from plylake.rules.interface import Game
from plylake.rules.registry import checked_games, get_game
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.support.parallel import slices
from plylake.support.workers import led_by_a_worker, spread
from plylake.warehouse.batches import live_batches, live_files, live_sources
from plylake.warehouse.catalog import (
    Connection,
    LakeFiles,
    create_table,
    fetch,
)
from plylake.warehouse.commits import reading
from plylake.warehouse.dbt_runner import try_out
from plylake.warehouse.queries import read_lake
from plylake.warehouse.rules import has_rules
from plylake.warehouse.schema import OWN_SOURCE, Tables
from plylake.warehouse.studies import only_rates
from plylake.warehouse.turns import persistent
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import appending

GAMES_PER_TASK = 1000
GAMES_PER_PLAIN_TASK = 10  # which take as long in plain Python
BYTES_PER_TASK = 2**27  # of positions, which in some of pgx's games are large
TASKS_PER_QUERY = 25


@dataclass(frozen=True)
class Limits:
    """Which moves to judge. The limits per player count from the start of the dates chosen."""

    since: date | None = None
    until: date | None = None
    games_per_player: int | None = None
    moves_per_player: int | None = None
    rated: bool = False


@dataclass(frozen=True)
class Asked:
    judge: Judge
    source: str
    limits: Limits
    rated_seats: pl.DataFrame
    finished: set[str]  # batches that between them hold all the facts of their own moves


# A seat's wanted moves are always its first so many.
_WANTED = """
    create or replace temp table wanted as
    with chosen as (
        select game_id, batch, played_at, source_order from ({games})
        where ($since::date is null or played_at::date >= $since::date)
            and ($until::date is null or played_at::date <= $until::date)
    ),
    own as (
        select game_id, seat, player_id, count(*) as n_moves from ({moves})
        where move_no is not null group by all
    ),
    appearances as (
        select *,
            sum(n_moves) over (partition by game_id) as n_game_moves,
            -- An unknown player is taken to be a new one in every seat.
            if(player_id is null, [game_id, seat], [player_id]) as player
        from own join chosen using (game_id)
        qualify not $rated or (game_id, seat) in (select game_id, seat from rated_seats)
    ),
    counted as (
        select *, row_number() over career as game_no, sum(n_moves) over career - n_moves as earlier
        from appearances
        window career as (partition by player order by played_at nulls last, source_order, seat)
    ),
    judged as (select game_id, count(*) as n_judged from ({facts}) where judge = $judge group by 1)
    select game_id, seat, player_id, batch, source_order, n_judged is not null as is_begun,
        least(n_moves, $moves_per_player::bigint - earlier)::bigint as n_wanted
    from counted left join judged using (game_id)
    where coalesce(game_no <= $games_per_player::bigint, true)
        and n_wanted > 0 and coalesce(n_judged, 0) < n_game_moves
"""
_DONE = """
    create or replace temp table done as
    select game_id, ply from ({facts})
    where judge = $judge and game_id in (select game_id from wanted where is_begun)
"""
_IS_WANTED = """
    left join ({wanted}) as wanted
        on moves.game_id = wanted.game_id and moves.seat = wanted.seat
        and moves.player_id is not distinct from wanted.player_id and move_no <= n_wanted
    left join done on moves.game_id = done.game_id and moves.ply = done.ply
"""
_GAMES = f"""
    with counts as (
        select game_id, sum(n_wanted) as n from wanted group by 1
        union all
        select wanted.game_id, -count(done.ply)
        from (from ({{moves}}) semi join done using (game_id)) as moves
        {_IS_WANTED.format(wanted="from wanted where is_begun")}
        where wanted.game_id is not null group by 1
    )
    select game_id, batch, source_order, sum(n)::bigint as n_moves
    from counts join (select distinct game_id, batch, source_order from wanted) using (game_id)
    group by all having sum(n) > 0 order by source_order
"""
_MOVES = f"""
    select task, moves.game_id, moves.ply, action, chance, setup,
        wanted.game_id is not null and done.ply is null as wanted
    from ({{moves}}) as moves
    join some_games on moves.game_id = some_games.game_id
    join (select game_id, setup from ({{games}})) as games on moves.game_id = games.game_id
    {_IS_WANTED.format(wanted="from wanted semi join some_games using (game_id)")}
    order by some_games.source_order, moves.ply
"""
_TELEMETRY = """
    select game_id, seat, ply, name, value from ({telemetry}) semi join some_games using (game_id)
    where name in $names
"""
_TAGS = "select game_id, tags from ({games}) semi join some_games using (game_id)"
_SCORES = """
    select game_id, score as first_score from ({seats})
    semi join some_games using (game_id)
    semi join (from ({games}) where ending = 'finished') using (game_id)
    where seat = 0
"""


def games_per_task(game: Game) -> int:
    if game.holds_gil:
        return GAMES_PER_PLAIN_TASK
    if game.adapter is None:
        return GAMES_PER_TASK
    return min(GAMES_PER_TASK, BYTES_PER_TASK // (game.state.itemsize * game.max_steps) + 1)


class Pending:
    """Use it inside a reading of the lake, whose connection has the table `rated_seats`."""

    def __init__(self, workspace: Workspace, lake: Connection, asked: Asked) -> None:
        judge, source, limits = asked.judge, asked.source, asked.limits
        self._lake, self._judge = lake, judge
        self._files = LakeFiles(workspace, judge.game.name, source)
        self._folder = workspace.source(judge.game.name, source)
        self.batches = [batch.name for batch in self._files.batches]
        # An author may change plain rules. In a log, a clock or an arbiter may overrule the board.
        is_ladder = workspace.is_ladder(judge.game.name, source)
        self._checks_results = judge.game.holds_gil and is_ladder
        batches = list(self._files.batches)
        # A limit per player counts their judged games too.
        has_no_limit = limits.games_per_player is None and limits.moves_per_player is None
        if has_no_limit and asked.finished <= {*self.batches}:
            batches = [batch for batch in batches if batch.name not in asked.finished]
        lake.execute(self._over(_WANTED, batches), {**asdict(limits), "judge": judge.version})
        lake.execute(self._over(_DONE, batches), {"judge": judge.version})
        self._games = fetch(lake, self._over(_GAMES, batches))
        self.total = int(self._games["n_moves"].sum())

    def _over(self, query: str, batches: list[Path]) -> str:
        names = ("games", "seats", "moves", "facts", "telemetry")
        tables = [each for each in names if f"{{{each}}}" in query]
        return query.format(**{each: self._files.select(each, batches) for each in tables})

    def tasks(self) -> Iterator[pl.DataFrame]:
        """Whole games as `facts_of` takes them. A run that resumes cuts them at the same places."""
        size, lake = games_per_task(self._judge.game), self._lake
        names = [*self._judge.telemetry, *self._judge.conditions]
        games = self._games.with_columns(task=pl.int_range(pl.len()) // size)
        for part in slices(len(games), size * TASKS_PER_QUERY):
            lake.register("some_games", games[part].to_arrow())
            batches = [self._folder / f"batch={name}" for name in games[part]["batch"].unique()]
            moves, tables = fetch(lake, self._over(_MOVES, batches)), Tables()
            if self._checks_results:
                scores = fetch(lake, self._over(_SCORES, batches))
                moves = moves.join(scores, "game_id", "left", maintain_order="left")
            if names:
                query = self._over(_TELEMETRY, batches)
                tables["telemetry"] = fetch(lake, query, {"names": names})
            if self._judge.conditions:
                tables["games"] = fetch(lake, self._over(_TAGS, batches))
            yield from with_context(self._judge, moves, tables).partition_by("task")


def _rated_seats(workspace: Workspace, memory: str | None) -> pl.DataFrame:
    """Who counts as rated is defined once, in dbt, so dbt is asked."""
    query = "select game_id, seat from seat_ratings where rating is not null"
    return try_out(workspace, "Finding the rated seats with dbt", "seat_ratings", query, memory)


def _store_facts(workspace: Workspace, asked: Asked) -> tuple[int, list[str]]:
    """How many moves got them, and the batches with the moves looked at and their facts."""
    judge, source = asked.judge, asked.source
    with appending(workspace, judge.game.name, source) as writer, read_lake(workspace) as lake:
        refuse_contestant(lake, judge, source)
        create_table(lake, "rated_seats", asked.rated_seats.to_arrow())
        pending = Pending(workspace, lake, asked)
        description = f"Judging {pending.total:,} moves of {source}"
        with progress.task(description, pending.total, show=pending.total > 0) as advance:
            work = partial(facts_of, judge)
            for facts in spread(work, pending.tasks(), advance, holds_gil=judge.game.holds_gil):
                writer.write("facts", facts)
                writer.commit_if_due()
    return pending.total, [*pending.batches, *(batch.name for batch in writer.committed)]


def _store_facts_at(home: str, asked: Asked) -> tuple[int, list[str]]:
    return _store_facts(Workspace.open(home), asked)


def _judge_source(workspace: Workspace, asked: Asked, *, on_workers: bool) -> int:
    game, version, source = asked.judge.game.name, asked.judge.version, asked.source
    record = workspace.scratch / "judged" / f"{game}-{source}.json"
    with suppress(OSError, ValueError, KeyError):
        asked = replace(asked, finished={*json.loads(record.read_text())[version]})
    with reading(workspace):
        if asked.finished == {batch.name for batch in live_batches(workspace, game, source)}:
            return 0
    if on_workers:
        with progress.task(f"Judging {source} on the cluster"):
            total, names = led_by_a_worker(partial(_store_facts_at, workspace.address, asked))
    else:
        total, names = _store_facts(workspace, asked)
    if asked.limits == Limits():
        with replacing(record) as draft:
            draft.write_text(json.dumps({version: names}))
    return total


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


@persistent
def judge_moves(
    workspace: Workspace,
    game: str | None,
    source: str | None,
    limits: Limits,
    judge: str | None = None,
    memory: str | None = None,
    *,
    on_workers: bool = False,
) -> int:
    """Give facts to the chosen moves that lack them, and return how many there were.

    `on_workers` is for a cluster that shares the workspace: the moves then never come here.
    """
    with workspace.lock("judge"):
        with reading(workspace):
            chosen = _sources_to_judge(workspace, game, source)
        nobody = pl.DataFrame(schema={"game_id": pl.Int64, "seat": pl.Int16})
        rated = _rated_seats(workspace, memory) if limits.rated and chosen else nobody
        games = list(dict.fromkeys(name for name, _ in chosen))
        if not any(judge in choices_of(name) for name in games):
            check_choice(games[0] if games else game or "the lake", judge)
        judges = {name: current_judge(workspace, get_game(name), judge) for name in games}
        for each in judges.values():
            adopt_judge(workspace, each)
        asked = (Asked(judges[name], each, limits, rated, set()) for name, each in chosen)
        return sum(_judge_source(workspace, each, on_workers=on_workers) for each in asked)
