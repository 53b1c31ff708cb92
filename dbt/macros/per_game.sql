{#
    Nothing in this project names a game. `installed_games.specs()` has what each game's spec says,
    and plylake.warehouse.dbt_packages writes it.
#}

{# The specs of the games whose tables start with `prefix`. Most have one to themselves. #}
{% macro games_of(prefix) %}
    {{- return(installed_games.specs().games | selectattr('prefix', 'eq', prefix) | list) }}
{% endmacro %}


{# Each game's model NAME_<suffix>, where it has one. #}
{% macro game_models(suffix) %}
    {%- set specs, found = installed_games.specs(), [] %}
    {%- for prefix in specs.games | map(attribute='prefix') | unique
        if prefix ~ '_' ~ suffix in specs.models %}
        {%- do found.append(ref(prefix ~ '_' ~ suffix)) %}
    {%- endfor %}
    {{- return(found) }}
{% endmacro %}


{# By game, a threshold such as `mistake_loss`. The var `games` overrules a spec. #}
{% macro thresholds(name) %}
    {%- set found = {} %}
    {%- for spec in installed_games.specs().games if name in spec.thresholds %}
        {%- do found.update({spec.name: spec.thresholds[name]}) %}
    {%- endfor %}
    {%- for game, settings in var('games').items() if name in settings %}
        {%- do found.update({game: settings[name]}) %}
    {%- endfor %}
    {{- return(found) }}
{% endmacro %}


{# The same as SQL, for the row's game. The var `other_games` has the default, if there is one. #}
{% macro threshold(name) -%}
    {{ plylake.case_of_game(plylake.thresholds(name), var('other_games').get(name, 'null')) }}
{%- endmacro %}


{% macro case_of_game(by_game, default, column='game') -%}
    {%- for game, value in by_game.items() -%}
        {{ 'case ' ~ column if loop.first }} when '{{ game }}' then {{ value }}
        {{- ' else ' ~ default ~ ' end' if loop.last }}
    {%- else -%}
        {{ default }}
    {%- endfor %}
{%- endmacro %}


{# By game, the values of N in the spec's field `name`. The var of that name overrules it. #}
{% macro horizons(name) %}
    {%- set found = {} %}
    {%- for spec in installed_games.specs().games if spec[name] %}
        {%- do found.update({spec.name: spec[name]}) %}
    {%- endfor %}
    {%- do found.update(var(name)) %}
    {{- return(found) }}
{% endmacro %}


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


{# A game with no facts of its own has its rows in the table of those that every game has. #}
{% macro facts_of_game(prefix) %}
    {%- set games = plylake.games_of(prefix) %}
    {%- if games[0].facts or games[0].judged_facts %}
        {{- plylake.current_facts(source('lake', prefix ~ '_facts')) }}
    {%- else %}
        select * from {{ ref('stg_facts') }}
        where game in ('{{ games | join("', '", 'name') }}')
    {%- endif %}
{% endmacro %}
