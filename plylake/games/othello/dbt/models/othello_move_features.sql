{{ config(materialized='by_game') }}

with facts as (select * from {{ ref('stg_othello__facts') }})

select
    game,
    source,
    game_id,
    ply,
    took_corner,
    on_x_square,
    on_c_square,
    on_edge,
    n_flipped,
    own_mobility,
    opponent_mobility,
    own_frontier,
    opponent_frontier,
    corners_opened > 0 as gave_corner,
    own_discs / (own_discs + opponent_discs) as disc_share,
    own_frontier / nullif(own_frontier + opponent_frontier, 0) as frontier_share
from facts
