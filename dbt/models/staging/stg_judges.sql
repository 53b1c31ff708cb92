select
    game,
    arg_max(judge, chosen_at) as judge
from {{ source('lake', 'judges') }}
group by game
