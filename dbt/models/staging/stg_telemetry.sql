select * exclude (batch) from {{ source('lake', 'telemetry') }}
