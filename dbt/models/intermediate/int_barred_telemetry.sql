-- What one mapping bars is barred in the whole game, or it would come back as a baseline.
select
    game,
    name
from {{ ref('int_telemetry_names') }}
where not is_feature
union
select
    game,
    name
from {{ ref('stg_telemetry') }}
where game_id is null and not is_feature
