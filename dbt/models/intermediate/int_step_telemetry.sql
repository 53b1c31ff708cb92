{{ config(materialized='by_game', meta={'games': 'select game from int_units'}) }}

with units as (select * from {{ ref('int_units') }}),

telemetry as (select * from {{ ref('int_feature_telemetry') }}),

seats as (select * from {{ ref('stg_seats') }}),

moves as (select * from {{ ref('stg_moves') }}),

figures as (
    select * from telemetry
    where seat is not null
    union all by name
    select
        seats.game,
        seats.game_id,
        seats.seat,
        telemetry.name,
        telemetry.value
    from telemetry
    inner join seats on telemetry.game_id = seats.game_id
    where telemetry.seat is null
    union all by name
    select
        game,
        game_id,
        seat,
        ply,
        'think_ms' as name,
        think_ms as value
    from moves
    where think_ms is not null and move_no is not null
)

select
    figures.game,
    figures.game_id,
    figures.seat,
    if(units.unit = 'move', figures.ply, null) as ply,
    figures.name,
    avg(figures.value) as value
from figures
inner join units on figures.game = units.game
group by all
