{# One of the settings under `vars.games`, for the row's game. Null for a game without it. #}
{% macro game_setting(name) -%}
    case game
        {%- for game, settings in var('games').items() if name in settings %} when '{{ game }}' then {{ settings[name] }}
        {%- endfor %} end
{%- endmacro %}


{% macro phase_start(name) -%}
    coalesce({{ game_setting(name) }}, {{ var('other_games')[name] }})
{%- endmacro %}


{# A game's judged moves with their facts and the mover's rating, so that queries need no join. #}
{% macro moves_with_facts(facts) %}
    select
        moves.* exclude (chance),
        seats.played_at,
        seats.rating,
        seats.tier,
        facts.* exclude (game, source, game_id, ply)
    from {{ facts }} as facts
    inner join {{ ref('stg_moves') }} as moves
        on facts.game_id = moves.game_id and facts.ply = moves.ply
    inner join {{ ref('seat_ratings') }} as seats
        on moves.game_id = seats.game_id and moves.seat = seats.seat
{% endmacro %}


{# Staging keeps one judge's facts, so that nothing built on it can mix two. #}
{% macro current_facts(facts) %}
    select * exclude (batch) from {{ facts }}
    where (game, judge) in (select game, judge from {{ ref('stg_judges') }})
{% endmacro %}
