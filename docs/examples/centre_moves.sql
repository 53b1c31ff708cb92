select
    game_id,
    ply,
    regexp_full_match(notation, '[c-f][3-6]') as took_centre
from {{ ref('stg_moves') }}
where game = 'othello'
