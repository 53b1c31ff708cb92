select
    game,
    arg_max(judge, batch) as judge
from {{ ref('stg_facts') }}
group by game
