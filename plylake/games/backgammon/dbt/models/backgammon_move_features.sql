{{ config(materialized='by_game') }}

with facts as (select * from {{ ref('stg_backgammon__facts') }})

select
    game,
    source,
    game_id,
    ply,
    n_blots,
    n_blots_in_range,
    n_hits,
    n_entered,
    points_made,
    points_broken,
    home_points,
    longest_prime,
    n_stacked,
    moved_back_checker,
    own_pips,
    case when had_contact then n_blots end as contact_blots
from facts
