{{ config(materialized='by_game') }}

select
    game,
    source,
    game_id,
    name,
    bool_and(is_feature) as is_feature,
    bool_or(ply is not null) filter (abs(value) < 1e30) as by_move
from {{ ref('stg_telemetry') }}
where game_id is not null
group by game, source, game_id, name
