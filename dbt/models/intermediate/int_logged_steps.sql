with units as (select * from {{ ref('int_units') }}),

careers as (select * from {{ ref('int_careers') }}),

moves as (select * from {{ ref('stg_moves') }}),

seats as (select * from {{ ref('stg_seats') }}),

steps as (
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
)

select
    steps.*,
    careers.n_earlier_steps + steps.move_no as career_move_no
from steps
left join careers
    on
        steps.game_id = careers.game_id
        and steps.seat = careers.seat
        and steps.player_id = careers.player_id
