{{ config(materialized='by_game', meta={'games': 'select game from int_units'}) }}

with units as (select * from {{ ref('int_units') }}),

moves as (select * from {{ ref('stg_moves') }}),

seats as (select * from {{ ref('stg_seats') }})

select
    moves.game,
    moves.source,
    moves.player_id,
    moves.game_id,
    moves.seat,
    moves.ply,
    moves.move_no,
    units.unit
from moves
inner join units on moves.game = units.game
where units.unit = 'move' and moves.move_no is not null
union all
select
    seats.game,
    seats.source,
    seats.player_id,
    seats.game_id,
    seats.seat,
    null as ply,
    1 as move_no,
    units.unit
from seats
inner join units on seats.game = units.game
where units.unit = 'game'
