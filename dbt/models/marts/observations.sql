{{ config(materialized='by_game') }}

with observations as (select * exclude (first_career_move_no) from {{ ref('int_observations') }}),

seats as (select * from {{ ref('seat_ratings') }})

select
    observations.*,
    seats.is_agent,
    seats.played_at,
    seats.source_order,
    seats.rating,
    seats.tier
from observations
inner join seats on observations.game_id = seats.game_id and observations.seat = seats.seat
