{{ config(materialized='by_game') }}

with moves as (
    select
        *,
        case
            when ply < {{ threshold('middle_ply') }} then 'opening'
            when ply < {{ threshold('end_ply') }} then 'middle'
            else 'end'
        end as phase,
        average_loss >= {{ threshold('mistake_loss') }} as is_costly
    from {{ ref('int_judged_moves') }}
),

seats as (select * from {{ ref('seat_ratings') }}),

games as (select * from {{ ref('stg_games') }})

select
    moves.game,
    moves.source,
    moves.game_id,
    moves.is_agent,
    seats.tier,
    moves.phase,
    case
        when not moves.is_agent then 'people'
        when games.tags['play'] = 'random' then 'random'
        else 'agents'
    end as players,
    count(*) as n_positions,
    count_if(moves.had_win)::integer as n_with_win,
    count(moves.could_give_win) as n_with_known_risk,
    count_if(moves.could_give_win)::integer as n_with_risk,
    count(moves.is_costly) as n_with_known_cost,
    count_if(moves.is_costly)::integer as n_costly
from moves
inner join seats on moves.game_id = seats.game_id and moves.seat = seats.seat
inner join games on moves.game_id = games.game_id
group by moves.game, moves.source, moves.game_id, moves.is_agent, seats.tier, moves.phase, players
