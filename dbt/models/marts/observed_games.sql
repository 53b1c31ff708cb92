{{ config(materialized='view') }}

select
    observation_id,
    game,
    source,
    player_id,
    game_id,
    seat,
    n_moves,
    move_game_id,
    move_seat
from {{ ref('observed_moves') }}
group by observation_id, game, source, player_id, game_id, seat, n_moves, move_game_id, move_seat
-- That the last observed move ended its game is later knowledge, so that game is left out too.
having count(ply) = 0 or max(observed_move_no) < n_moves
