with facts as (select * from {{ ref('stg_chess__facts') }}),

moves as (
    select
        game_id,
        ply,
        think_ms
    from {{ ref('stg_moves') }}
    where game = 'chess' and think_ms >= 0
)

select
    facts.game,
    facts.source,
    facts.game_id,
    facts.ply,
    facts.piece = 1 as moved_pawn,
    facts.piece in (2, 3) as moved_minor_piece,
    facts.piece = 4 as moved_rook,
    facts.piece = 5 as moved_queen,
    facts.piece = 6 and not facts.is_castling as moved_king,
    facts.is_castling,
    facts.is_capture,
    facts.gave_check,
    facts.had_win and not facts.took_win as missed_mate,
    facts.gave_win as allowed_mate,
    -- Where the evaluation is clipped, nearly every move looks free of loss.
    if(
        facts.n_legal > 1 and abs(facts.best_value) < {{ var('games').chess.decided_value }},
        ln(1 + facts.loss),
        null
    )::float as undecided_log_loss,
    ln(1 + moves.think_ms / 1000)::float as log_think_time
from facts
left join moves on facts.game_id = moves.game_id and facts.ply = moves.ply
