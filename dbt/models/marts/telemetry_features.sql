{{ config(
    materialized='by_observation',
    meta={'games': 'select game from int_units'},
    tags=['features']
) }}

with telemetry as (select * from {{ ref('int_step_telemetry') }}),

units as (select * from {{ ref('int_units') }}),

moves as (
    select observed.* from {{ ref('observed_moves') }} as observed
    semi join units on observed.game = units.game
),

games as (
    select observed.* from {{ ref('observed_games') }} as observed
    semi join units on observed.game = units.game
),

figures as (
    select
        moves.observation_id,
        telemetry.*
    from moves
    inner join telemetry on moves.move_game_id = telemetry.game_id and moves.ply = telemetry.ply
    union all
    select
        games.observation_id,
        telemetry.*
    from games
    inner join telemetry
        on games.move_game_id = telemetry.game_id and games.move_seat = telemetry.seat
    where telemetry.ply is null
)

select
    observation_id,
    game,
    'mean_' || name as feature,
    avg(value)::float as feature_value
from figures
group by observation_id, game, name
