with games as (select * from {{ ref('stg_games') }}),

seats as (select * from {{ ref('stg_seats') }}),

moves as (select * from {{ ref('stg_moves') }}),

by_game as (
    select * from {{ ref('int_units') }}
    where unit = 'game'
),

-- Unjudged games count too, or an observation could jump over one.
appearances as (
    select
        moves.game_id,
        moves.seat,
        moves.player_id,
        count(moves.move_no) as n_steps
    from moves
    anti join by_game on moves.game = by_game.game
    group by moves.game_id, moves.seat, moves.player_id
    union all
    select
        seats.game_id,
        seats.seat,
        seats.player_id,
        1 as n_steps
    from seats
    semi join by_game on seats.game = by_game.game
)

select
    appearances.game_id,
    appearances.seat,
    appearances.player_id,
    (sum(appearances.n_steps) over (
        partition by games.game, games.source, appearances.player_id
        order by games.played_at asc nulls last, games.source_order asc, appearances.seat asc
    ) - appearances.n_steps)::bigint as n_earlier_steps
from appearances
inner join games on appearances.game_id = games.game_id
where appearances.player_id is not null
