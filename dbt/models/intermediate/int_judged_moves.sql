{{ config(materialized='by_game') }}

with moves as (select * from {{ ref('stg_moves') }}),

facts as (
    select
        * exclude (position_key, best_action, best_move, best_value),
        coalesce(abs(best_value) >= {{ threshold('decided_value') }}, false) as is_decided
    from {{ ref('stg_facts') }}
)

select
    facts.*,
    moves.seat,
    moves.player_id,
    moves.is_agent,
    moves.move_no,
    moves.think_ms
from facts
inner join moves on facts.game_id = moves.game_id and facts.ply = moves.ply
