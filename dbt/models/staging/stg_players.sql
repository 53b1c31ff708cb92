select * exclude (batch) from {{ source('lake', 'players') }}
