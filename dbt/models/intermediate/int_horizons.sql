select
    'move' as unit,
    unnest({{ var('move_budgets') }}) as n_moves
union all
select
    'game' as unit,
    unnest({{ var('game_budgets') }}) as n_moves
{%- for prefix, name in {'move of': 'more_move_budgets', 'whole': 'whole_game_budgets'}.items() %}
    {%- for game, values in horizons(name).items() %}
        union all
        select
            '{{ prefix }} {{ game }}' as unit,
            unnest({{ values }}::integer[]) as n_moves
    {%- endfor %}
{%- endfor %}
