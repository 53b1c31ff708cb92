select * exclude (batch) from {{ source('lake', 'ratings') }}
