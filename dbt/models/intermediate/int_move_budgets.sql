select
    'move' as unit,
    unnest({{ var('move_budgets') }}) as n_moves
union all
select
    'game' as unit,
    unnest({{ var('game_budgets') }}) as n_moves
