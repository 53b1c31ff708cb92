{{ config(materialized='by_game') }}

{% set decided_value = thresholds('decided_value').chess %}
{% set middle_ply = thresholds('middle_ply').chess %}

with facts as (
    select
        *,
        if(n_legal > 1 and abs(best_value) < {{ decided_value }}, loss, null) as chosen_loss
    from {{ ref('stg_chess__facts') }}
)

select
    game,
    source,
    game_id,
    ply,
    piece = 1 as moved_pawn,
    piece in (2, 3) as moved_minor_piece,
    piece = 4 as moved_rook,
    piece = 5 as moved_queen,
    piece = 6 and not is_castling as moved_king,
    is_castling,
    is_capture,
    gave_check,
    had_win and not took_win as missed_mate,
    gave_win as allowed_mate,
    if(ply < {{ middle_ply }}, chosen_loss, null) as opening_loss,
    -- People differ in their large errors. The small ones are mostly the engine's own noise.
    if(chosen_loss is null, null, least(greatest(chosen_loss - 20, 0), 500)) as serious_loss
from facts
