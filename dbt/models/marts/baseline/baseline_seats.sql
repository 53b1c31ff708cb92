{{ config(materialized='by_game') }}

with seats as (
    select * from {{ ref('seat_ratings') }}
    where player_id is not null
),

lone_seats as (
    select game_id from {{ ref('stg_seats') }}
    group by game_id
    having count(*) = 1
),

-- A metric about a whole game is a player's own only if they played alone.
telemetry as (
    select * replace (coalesce(seat, 0) as seat)
    from {{ ref('stg_telemetry') }}
    where seat is not null or game_id in (select lone_seats.game_id from lone_seats)
),

axes as ({{ telemetry_axes('telemetry', 'game, game_id, seat') }}),

logged as (
    select
        seats.*,
        if(seats.is_agent, 'bots', 'games') as part,
        axes.speed as speed_sum,
        1 as speed_weight,
        axes.efficiency as efficiency_sum,
        1 as efficiency_weight,
        ({{ baseline_setting('points', 'null', 'axes.game') }})::double as points
    from axes
    inner join seats on axes.game_id = seats.game_id and axes.seat = seats.seat
    where {{ baseline_setting('counts', 'seats.rating is not null', 'axes.game') }}
),

-- A game can measure the axes from its moves, in a model NAME_baseline_seats.
measured as (
    select * from logged
    {%- for own in game_models('baseline_seats') %}
        union all by name
        select
            seats.*,
            own.part,
            own.speed_sum,
            own.speed_weight,
            own.efficiency_sum,
            own.efficiency_weight
        from {{ own }} as own
        inner join seats on own.game_id = seats.game_id and own.seat = seats.seat
    {%- endfor %}
)

select
    game,
    source,
    {{ cohort_name('part') }} as cohort,
    player_id,
    game_id,
    seat,
    played_at,
    source_order,
    speed_sum,
    speed_weight,
    efficiency_sum,
    efficiency_weight,
    rating,
    points
from measured
