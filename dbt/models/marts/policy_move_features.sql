{{ config(materialized='by_game') }}

with facts as (
    select
        *,
        strong_log_likelihood - weak_log_likelihood as log_ratio
    from {{ ref('stg_policy_facts') }}
)

select
    game,
    source,
    game_id,
    ply,
    policy,
    log_ratio as policy_log_ratio,
    if(ply < 10, log_ratio, null) as policy_early_log_ratio,
    middle_log_likelihood as policy_log_likelihood,
    2 * middle_log_likelihood - strong_log_likelihood - weak_log_likelihood as policy_information
from facts
