{{ config(materialized='by_player') }}

with careers as (select * from {{ ref('int_careers') }}),

seen as (select * from {{ ref('int_seen_steps') }}),

horizons as (select * from {{ ref('int_horizons') }}),

seats as (
    select
        careers.*,
        seen.unit,
        seen.is_agent,
        seen.first_ply,
        seen.judge,
        coalesce(seen.n_seen, 0) as n_seen
    from careers
    left join seen
        on
            careers.game_id = seen.game_id
            and careers.seat = seen.seat
            and careers.player_id = seen.player_id
    where careers.n_steps > 0
),

-- An unbroken run of steps ends within the first seat that has an unseen one.
runs as (
    select
        *,
        n_earlier_steps + n_seen as ends_at,
        count(*) filter (n_seen < n_steps) over (
            partition by game, source, player_id order by n_earlier_steps
            rows between unbounded preceding and 1 preceding
        ) as run_no
    from seats
),

starts as (
    select
        *,
        max(ends_at) over (partition by game, source, player_id, run_no) as run_ends_at
    from runs
    where n_seen > 0
),

-- Rounding down to a horizon keeps a row the same as a career goes on, so less is computed twice.
by_moves as (
    select
        *,
        list_max(list_filter(
            (select list(distinct horizons.n_moves) from horizons),
            lambda n: n <= run_ends_at - n_earlier_steps  -- noqa
        )) as n_ahead,
        null::integer as n_whole_games
    from starts
),

whole_games as (
    select
        *,
        row_number() over (
            partition by game, source, player_id, run_no order by n_earlier_steps
        ) as game_no
    from starts
    where not is_agent and 'whole ' || game in (select horizons.unit from horizons)
),

by_games as (
    select
        first_games.*,
        last_games.ends_at - first_games.n_earlier_steps as n_ahead,
        horizons.n_moves as n_whole_games
    from whole_games as first_games
    inner join horizons on 'whole ' || first_games.game = horizons.unit
    inner join whole_games as last_games
        on
            first_games.game = last_games.game
            and first_games.source = last_games.source
            and first_games.player_id = last_games.player_id
            and first_games.run_no = last_games.run_no
            and first_games.game_no + horizons.n_moves - 1 = last_games.game_no
),

both_kinds as (
    select * from by_moves
    union all by name
    select * from by_games
)

select
    game,
    source,
    player_id,
    game_id,
    seat,
    first_ply,
    unit,
    judge,
    n_earlier_steps + 1 as first_career_move_no,
    n_ahead,
    n_whole_games
from both_kinds
