select * exclude (batch) from {{ source('lake', 'moves') }}
