with from_games as (
    select * from {{ ref('baseline_careers') }}
    qualify n_games = max(n_games) over (partition by cohort, player_id)
),

telemetry as (
    select * from {{ ref('stg_telemetry') }}
    where game_id is null
),

axes as ({{ telemetry_axes('telemetry', 'game, source, player_id, as_of') }}),

ratings as (select * from {{ ref('stg_ratings') }}),

-- Where a player is listed on several dates, the last with both metrics and a rating counts.
listed as (
    select
        axes.*,
        ratings.rating as label
    from axes
    inner join ratings
        on
            axes.game = ratings.game
            and axes.source = ratings.source
            and axes.player_id = ratings.player_id
            and axes.as_of is not distinct from ratings.as_of
    qualify
        row_number() over (
            partition by axes.game, axes.source, axes.player_id
            order by axes.as_of desc nulls last, ratings.method asc
        ) = 1
),

players as (
    select * from from_games
    union all by name
    select
        game,
        source,
        {{ cohort_name("'players'") }} as cohort,
        player_id,
        speed,
        efficiency,
        label
    from listed
)

select * from players
qualify count(*) over (partition by cohort) >= {{ var('baseline_min_players') }}
