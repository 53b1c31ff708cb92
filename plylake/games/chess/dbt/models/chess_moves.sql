{{ config(materialized='by_game') }}

with moves as ({{ moves_with_facts(ref('stg_chess__facts')) }}),

seats as (
    select
        seats.game_id,
        seats.seat,
        seats.score,
        games.tags['eco'] as eco,
        games.tags['opening'] as opening,
        games.tags['time_control'] as time_control,
        games.tags['speed'] as speed,
        games.tags['url'] as url
    from {{ ref('stg_seats') }} as seats
    inner join {{ ref('stg_games') }} as games on seats.game_id = games.game_id
    where seats.game = 'chess' and games.game = 'chess'
)

select
    moves.*,
    seats.score,
    seats.eco,
    seats.opening,
    seats.time_control,
    seats.speed,
    seats.url
from moves
inner join seats on moves.game_id = seats.game_id and moves.seat = seats.seat
