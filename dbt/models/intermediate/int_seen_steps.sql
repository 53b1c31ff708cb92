{{ config(materialized='by_game') }}

with seats as (
    select
        game,
        source,
        game_id,
        seat,
        player_id,
        unit,
        bool_and(is_agent) filter (move_no = 1) as is_agent,
        min(ply) as first_ply,
        min(judge) as judge,
        list_sort(list(move_no)) as move_nos
    from {{ ref('int_steps') }}
    where player_id is not null
    group by game, source, game_id, seat, player_id, unit
)

select
    * exclude (move_nos),
    len(list_filter(move_nos, lambda move_no, place: move_no = place)) as n_seen  -- noqa
from seats
