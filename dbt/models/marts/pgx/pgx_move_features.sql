with facts as (select * from {{ ref('stg_facts') }})

select
    game,
    source,
    game_id,
    ply,
    n_legal,
    took_win,
    gave_win as handed_win,
    had_win and not took_win as missed_win
from facts
where game not in ('{{ var('games') | join("', '") }}')
