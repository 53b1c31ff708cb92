select * exclude (batch) from {{ source('lake', 'othello_facts') }}
