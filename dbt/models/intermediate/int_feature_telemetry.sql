{{ config(materialized='view') }}

with telemetry as (select * from {{ ref('stg_telemetry') }}),

barred as (select * from {{ ref('int_barred_telemetry') }})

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
-- A metric per player may sum up later games. Features are single precision, which ends near 1e38.
where telemetry.game_id is not null and abs(telemetry.value) < 1e30
