with moves as (select * from {{ ref('stg_moves') }}),

games as (select * from {{ ref('stg_games') }}),

facts as (
    select * exclude (position_key, best_action, best_move, best_value)
    from {{ ref('stg_facts') }}
),

-- Unjudged games count too, or an observation could jump over one.
appearances as (
    select
        game_id,
        seat,
        player_id,
        count(move_no) as n_own_moves
    from moves
    where player_id is not null
    group by game_id, seat, player_id
),

careers as (
    select
        appearances.*,
        sum(appearances.n_own_moves) over (
            partition by games.game, games.source, appearances.player_id
            order by games.played_at asc nulls last, games.source_order asc, appearances.seat asc
        ) - appearances.n_own_moves as n_earlier_moves
    from appearances
    inner join games on appearances.game_id = games.game_id
)

select
    facts.*,
    moves.seat,
    moves.player_id,
    moves.is_agent,
    moves.move_no,
    (careers.n_earlier_moves + moves.move_no)::bigint as career_move_no
from facts
inner join moves on facts.game_id = moves.game_id and facts.ply = moves.ply
left join careers
    on
        moves.game_id = careers.game_id
        and moves.seat = careers.seat
        and moves.player_id = careers.player_id
