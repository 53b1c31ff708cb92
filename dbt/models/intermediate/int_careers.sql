{{ config(materialized='by_player') }}

select
    game,
    source,
    game_id,
    seat,
    player_id,
    n_steps,
    (sum(n_steps) over (
        partition by game, source, player_id
        order by played_at asc nulls last, source_order asc, seat asc
    ) - n_steps)::bigint as n_earlier_steps
from {{ ref('int_appearances') }}
