select * exclude (batch) from {{ source('lake', 'regrets') }}
