{{ config(materialized='by_game') }}

with facts as (select * from {{ ref('stg_leduc_holdem__facts') }})

select
    game,
    source,
    game_id,
    ply,
    raised,
    called,
    folded,
    chips_added,
    chips_committed,
    {%- for hand in ['jack', 'queen', 'king', 'pair'] %}
        if(hand = {{ loop.index0 }}, raised, null) as raised_{{ hand }},
        if(hand = {{ loop.index0 }}, called, null) as called_{{ hand }},
        if(hand = {{ loop.index0 }}, folded, null) as folded_{{ hand }},
    {%- endfor %}
    raised and hand = 0 as bluff_raised,
    folded and was_ahead as folded_best_hand,
    if(faced_raise, folded, null) as folded_to_raise
from facts
