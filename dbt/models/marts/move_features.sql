with moves as (
    select
        *,
        -- With one legal move, or in a position so settled that all moves are worth the same,
        -- anybody plays perfectly. Such a move has no features and counts in no mean.
        -- Stated evaluations cover only the move played, so they can tell only the first case.
        if(coalesce(average_loss > 0, n_legal > 1), loss, null) as chosen_loss
    from {{ ref('int_judged_moves') }}
)

select
    game,
    source,
    game_id,
    ply,
    chosen_loss as loss,
    ln(1 + chosen_loss) as log_loss,
    chosen_loss / (1 + average_loss) as relative_loss,
    if(chosen_loss is null, null, n_better / (n_legal - 1)) as better_share,
    chosen_loss = 0 as is_best,
    chosen_loss > average_loss as is_below_average,
    chosen_loss >= {{ game_setting('mistake_loss') }} as is_mistake,
    chosen_loss >= {{ game_setting('blunder_loss') }} as is_blunder
from moves
