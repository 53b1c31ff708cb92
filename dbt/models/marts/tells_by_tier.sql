with observations as (
    select * from {{ ref('observations') }}
    where tier is not null
),

features as (
    {{ long_features(ref('observation_features')) }}
    union all
    {{ long_features(ref('reference_features')) }}
    {% for game in var('games') | list + ['pgx'] %}
        union all
        {{ long_features(ref(game ~ '_observation_features')) }}
    {% endfor %}
    union all
    select * exclude (game) from {{ ref('telemetry_features') }}
)

select
    observations.game,
    observations.source,
    observations.n_moves,
    features.feature,
    observations.tier,
    count(*) as n_observations,
    avg(features.feature_value)::float as mean_value,
    stddev_samp(features.feature_value)::float as deviation
from observations
inner join features on observations.observation_id = features.observation_id
group by
    observations.game,
    observations.source,
    observations.n_moves,
    features.feature,
    observations.tier
