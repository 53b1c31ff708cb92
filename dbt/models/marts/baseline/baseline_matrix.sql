-- Ranks are centred and scaled to a width of 1, so that weights carry over between cohorts.
-- s is speed, e efficiency and y the label, and `sy` is the sum of s times y.
with players as (
    select
        {% for name, column in [('s', 'speed'), ('e', 'efficiency'), ('y', 'label')] %}
            ({{ mean_rank(column, 'cohort') }} - 0.5)
            / count(*) over (partition by cohort) - 0.5 as {{ name }},
        {% endfor %}
        cohort,
        player_id
    from {{ ref('baseline_players') }}
),

-- The small ridge keeps the equations solvable when an axis is constant or both rank alike.
sums as (
    select
        cohort,
        sum(s * s) + 1e-6 as ss,
        sum(e * e) + 1e-6 as ee,
        sum(s * e) as se,
        sum(s * y) as sy,
        sum(e * y) as ey
    from players
    group by cohort
),

-- Each player is scored by a fit that leaves them out, in whichever cohorts they are.
held_out as (
    select
        sums.cohort as fitted_on,
        players.cohort as scored_on,
        players.s,
        players.e,
        players.y,
        sums.ss - coalesce(own.s * own.s, 0) as ss,
        sums.ee - coalesce(own.e * own.e, 0) as ee,
        sums.se - coalesce(own.s * own.e, 0) as se,
        sums.sy - coalesce(own.s * own.y, 0) as sy,
        sums.ey - coalesce(own.e * own.y, 0) as ey
    from sums
    cross join players
    left join players as own on sums.cohort = own.cohort and players.player_id = own.player_id
),

weighted as (
    select
        *,
        (sy * ee - ey * se) / (ss * ee - se * se) as speed_weight,
        (ey * ss - sy * se) / (ss * ee - se * se) as efficiency_weight
    from held_out
),

ranked as (
    select
        *,
        {{ mean_rank('speed_weight * s + efficiency_weight * e', 'fitted_on, scored_on') }} as place
    from weighted
)

select
    fitted_on,
    scored_on,
    count(*) as n_players,
    avg(speed_weight)::float as speed_weight,
    avg(efficiency_weight)::float as efficiency_weight,
    {{ rank_correlation('place', 'y') }} as rho
from ranked
group by fitted_on, scored_on
