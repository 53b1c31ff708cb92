{{ config(materialized='by_game') }}

with games as (select * from {{ ref('stg_games') }}),

seats as (select * from {{ ref('stg_seats') }}),

movers as (select * from {{ ref('int_movers') }}),

by_game as (
    select * from {{ ref('int_units') }}
    where unit = 'game'
),

-- Unjudged games count too, or an observation could jump over one.
appearances as (
    select
        movers.game_id,
        movers.seat,
        movers.player_id,
        movers.n_moves as n_steps
    from movers
    anti join by_game on movers.game = by_game.game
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
    games.game,
    games.source,
    games.played_at,
    games.source_order,
    appearances.*
from appearances
inner join games on appearances.game_id = games.game_id
where appearances.player_id is not null
