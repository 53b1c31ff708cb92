{{ config(materialized='view') }}

with moves as (select * from {{ ref('int_career_steps') }}),

wanted as (
    select
        *,
        unnest(range(first_career_move_no, first_career_move_no + n_moves)) as career_move_no
    from {{ ref('int_observations') }}
)

select
    wanted.observation_id,
    wanted.game,
    wanted.source,
    wanted.player_id,
    wanted.game_id,
    wanted.seat,
    wanted.n_moves,
    moves.game_id as move_game_id,
    moves.seat as move_seat,
    moves.ply,
    wanted.career_move_no - wanted.first_career_move_no + 1 as observed_move_no
from wanted
inner join moves
    on
        wanted.game = moves.game
        and wanted.source = moves.source
        and wanted.player_id = moves.player_id
        and wanted.career_move_no = moves.career_move_no
