{{ config(materialized='by_game') }}

{%- set games = games_of('NAME') %}

with facts as (
    select
        *,
        -- Where cards are hidden, a win at once is the result under another name.
        not list_contains(
            {{ games | selectattr('has_hidden_information') | map(attribute='name') | list }}, game
        ) as is_open
    from {{ ref('stg_NAME__facts') }}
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
    {%- for fact in games[0].facts %},
        {{ adapter.quote(fact) }}
    {%- endfor %}
from facts
