{{ config(materialized='ephemeral') }}

-- What each seat adds to the free baseline: moves a minute, and minus the mean loss.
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
