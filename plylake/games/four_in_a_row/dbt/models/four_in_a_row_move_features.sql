{{ config(materialized='by_game') }}

with facts as (select * from {{ ref('stg_four_in_a_row__facts') }})

select
    game,
    source,
    game_id,
    ply,
    centre_distance,
    on_outer_row,
    own_neighbours,
    opponent_neighbours,
    -- Against two threats nothing helps, so only a single one can be missed.
    threats_faced = 1 and not had_win and not blocked as missed_block,
    had_win and not took_win as missed_win,
    threats_made > 0 as made_threat
from facts
