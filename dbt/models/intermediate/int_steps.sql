{{ config(materialized='view') }}

select
    game,
    source,
    player_id,
    is_agent,
    game_id,
    seat,
    ply,
    move_no,
    'move' as unit,
    judge
from {{ ref('int_judged_moves') }}
union all by name
select * from {{ ref('int_logged_steps') }}
