{{ config(materialized='view') }}

with moves as (
    select
        *,
        -- With one legal move, or in a position so settled that all moves are worth the same,
        -- anybody plays perfectly. Such a move has no features and counts in no mean.
        -- Where a judge values only the move played, the position's value must tell.
        if(coalesce(average_loss > 0, n_legal > 1) and is_decided is not true, loss, null)
            as chosen_loss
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
    chosen_loss >= {{ threshold('mistake_loss') }} as is_mistake,
    chosen_loss >= {{ threshold('blunder_loss') }} as is_blunder,
    if(chosen_loss is null, null, least(loss, {{ threshold('blunder_loss') }})) as capped_loss,
    capped_loss - expected_loss as excess_loss,
    if(chosen_loss is null, null, ln(weak_likelihood)) as weak_log_likelihood,
    if(chosen_loss is null, null, ln(middle_likelihood)) as middle_log_likelihood,
    if(chosen_loss is null, null, ln(strong_likelihood)) as strong_log_likelihood,
    if(think_ms >= 0, ln(1 + think_ms / 1000), null)::float as log_think_time
from moves
