{{ config(materialized='view') }}

select
    game,
    source,
    game_id,
    ply,
    regret,
    regret = 0 as agreement
from {{ ref('stg_regrets') }}
