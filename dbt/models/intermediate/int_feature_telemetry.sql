{{ config(materialized='view') }}

with telemetry as (select * from {{ ref('stg_telemetry') }}),

-- What one mapping bars is barred in the whole game, or it would come back as a baseline.
barred as (
    select distinct
        game,
        name
    from telemetry
    where not is_feature
)

select
    telemetry.game,
    telemetry.source,
    telemetry.game_id,
    telemetry.seat,
    telemetry.ply,
    telemetry.name,
    telemetry.value
from telemetry
anti join barred on telemetry.game = barred.game and telemetry.name = barred.name
-- A figure per player may sum up later games. Features are single precision, which ends near 1e38.
where telemetry.game_id is not null and abs(telemetry.value) < 1e30
