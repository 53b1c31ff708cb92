select unnest({{ var('move_budgets') }}) as n_moves
