with policies as (
    select
        game,
        arg_max(policy, chosen_at) as policy
    from {{ source('lake', 'policies') }}
    group by game
)

select facts.* exclude (batch)  -- noqa: RF02
from {{ source('lake', 'policy_facts') }} as facts
semi join policies on facts.game = policies.game and facts.policy = policies.policy
