{{ config(materialized='by_game') }}

select
    game,
    source,
    game_id,
    seat,
    player_id,
    count(move_no) as n_moves,
    count(action) > 0 as has_rules,
    count(think_ms) > 0 as is_timed,
    count(notation) > 0 as is_named
from {{ ref('stg_moves') }}
group by game, source, game_id, seat, player_id
