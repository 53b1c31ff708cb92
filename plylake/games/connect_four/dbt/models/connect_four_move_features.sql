{{ config(materialized='by_game') }}

with facts as (select * from {{ ref('stg_connect_four__facts') }})

select
    game,
    source,
    game_id,
    ply,
    centre_distance,
    opened_win,
    gave_win as handed_win,
    -- As a share of all moves it would count the games won, and a feature may not use results.
    if(had_win, took_win, null) as took_win,
    had_win and not took_win as missed_win,
    threats_faced > 0 and not had_win and not blocked as missed_block,
    threats_made > 0 as made_threat,
    threes_made > 0 as made_three
from facts
