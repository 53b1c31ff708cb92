{{ config(materialized='by_game') }}

with facts as (
    select
        *,
        -- Where cards are hidden, a win at once is the result under another name.
        game != 'kuhn_poker' as is_open
    from {{ ref('stg_facts') }}
    where game not in (
        {%- for name in var('games') %}
            '{{ name }}'{{ '' if loop.last else ',' }}
        {%- endfor %}
    )
)

select
    game,
    source,
    game_id,
    ply,
    n_legal,
    if(is_open and had_win, took_win, null) as took_win,
    if(is_open, gave_win, null) as handed_win,
    if(is_open, had_win and not took_win, null) as missed_win
from facts
