with moves as (
    select
        *,
        case
            when ply < {{ game_setting('middle_ply') }} then 'opening'
            when ply < {{ game_setting('end_ply') }} then 'middle'
            else 'end'
        end as phase
    from {{ ref('int_judged_moves') }}
),

seats as (select * from {{ ref('seat_ratings') }})

select
    moves.game,
    moves.source,
    moves.is_agent,
    seats.tier,
    moves.phase,
    count(*) as n_positions,
    avg(moves.had_win::int) as win_available_share,
    avg(moves.could_give_win::int) as can_blunder_share
from moves
inner join seats on moves.game_id = seats.game_id and moves.seat = seats.seat
group by moves.game, moves.source, moves.is_agent, seats.tier, moves.phase
