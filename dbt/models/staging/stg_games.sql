select * exclude (batch) from {{ source('lake', 'games') }}
