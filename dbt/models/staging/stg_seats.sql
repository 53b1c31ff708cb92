select * exclude (batch) from {{ source('lake', 'seats') }}
