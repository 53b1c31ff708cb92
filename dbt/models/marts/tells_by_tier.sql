with observations as (
    select * from {{ ref('observations') }}
    where tier is not null
),

features as (
    select
        observations.game,
        observations.source,
        observations.n_moves,
        observations.tier,
        telemetry.feature,
        telemetry.feature_value
    from {{ ref('telemetry_features') }} as telemetry
    inner join observations on telemetry.observation_id = observations.observation_id
    union all
    {{ features_with_tiers(ref('observation_features'), 'observations') }}
    union all
    {{ features_with_tiers(ref('reference_features'), 'observations') }}
    {% for means in game_models('observation_features') %}
        union all
        {{ features_with_tiers(means, 'observations') }}
    {% endfor %}
)

select
    game,
    source,
    n_moves,
    feature,
    tier,
    count(*) as n_observations,
    avg(feature_value)::float as mean_value,
    stddev_samp(feature_value)::float as deviation
from features
group by game, source, n_moves, feature, tier
