{{ config(materialized='by_game') }}

with starts as (
    select
        *,
        (md5_number(concat_ws(':', game_id, seat, first_ply)) >> 65)::bigint as start_id
    from {{ ref('int_starts') }}
),

horizons as (select * from {{ ref('int_horizons') }}),

by_moves as (
    select
        *,
        unnest([unit, 'move of ' || game]) as horizon_unit
    from starts
    where n_whole_games is null
),

observations as (
    select
        by_moves.*,
        horizons.n_moves
    from by_moves
    inner join horizons
        on by_moves.horizon_unit = horizons.unit and by_moves.n_ahead >= horizons.n_moves
    union all by name
    select
        *,
        n_ahead as n_moves
    from starts
    where n_whole_games is not null
)

select
    -- The ids of one start's observations differ in their last bits only, so they compress.
    xor(start_id, coalesce(-n_whole_games, n_moves) & 2147483647) as observation_id,
    game,
    source,
    player_id,
    game_id,
    seat,
    n_moves,
    n_whole_games,
    unit,
    judge,
    first_career_move_no
from observations
