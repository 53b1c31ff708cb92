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

-- A figure about a whole game is a player's own only if they played alone.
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
        if(axes.game = 'nethack', axes.points, null) as points
    from axes
    inner join seats on axes.game_id = seats.game_id and axes.seat = seats.seat
    where if(
        axes.game = 'nethack',
        axes.turns >= 100 and axes.realtime >= 10 and axes.points between 0 and 1e7,
        seats.rating is not null
    )
),

chess as (
    select
        game_id,
        seat,
        time_control || if(count(clock_ms) + count(think_ms) = 0, ' no clocks', '') as part,
        60 * count(think_ms) as speed_sum,
        sum(think_ms) / 1000 as speed_weight,
        -sum(loss) as efficiency_sum,
        count(loss) as efficiency_weight
    from {{ ref('chess_moves') }}
    where not is_agent and rating is not null and time_control is not null
    group by game_id, seat, time_control
    having (count(think_ms) > 0 or count(clock_ms) = 0) and count(loss) > 0
),

measured as (
    select * from logged
    union all by name
    select
        seats.*,
        chess.part,
        chess.speed_sum,
        chess.speed_weight,
        chess.efficiency_sum,
        chess.efficiency_weight
    from chess
    inner join seats on chess.game_id = seats.game_id and chess.seat = seats.seat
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
