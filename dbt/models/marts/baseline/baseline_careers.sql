{{ config(materialized='by_player') }}

with seats as (
    select
        *,
        row_number() over career as n_games,
        count(*) over (partition by cohort, player_id) as n_career_games,
        sum(speed_sum) over career / nullif(sum(speed_weight) over career, 0) as speed,
        sum(efficiency_sum) over career / sum(efficiency_weight) over career as efficiency
    from {{ ref('baseline_seats') }}
    window career as (
        partition by cohort, player_id order by played_at asc nulls last, source_order asc, seat asc
    )
),

-- Where there are no ratings, the label is made of points. Efficiency may be too, so the two must
-- come from different games.
halves as (
    select
        *,
        points is null or n_games <= n_career_games // 2 as is_observed
    from seats
    where n_career_games >= {{ baseline_setting('min_games', 0) }}
),

labels as (
    select
        cohort,
        player_id,
        coalesce(log10(1 + avg(points) filter (not is_observed)), avg(rating)) as label
    from halves
    group by cohort, player_id
)

select
    halves.game,
    halves.source,
    halves.cohort,
    halves.player_id,
    halves.n_games,
    halves.speed,
    halves.efficiency,
    labels.label
from halves
inner join labels on halves.cohort = labels.cohort and halves.player_id = labels.player_id
where
    halves.is_observed
    and isfinite(halves.efficiency)
    and (isfinite(halves.speed) or ends_with(halves.cohort, ' no clocks'))
