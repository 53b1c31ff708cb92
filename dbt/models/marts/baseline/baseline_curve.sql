with seen as (
    select * from {{ ref('baseline_careers') }}
    where list_contains({{ var('game_budgets') }}, n_games)
),

scores as ({{ axis_scores('seen', 'game, source, cohort, n_games') }})

select * from scores
