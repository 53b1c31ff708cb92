{#
    These turn a model with a row per move (game_id, ply and features) into coarser grains. Every
    number and boolean becomes mean_<name>, and a null leaves its move out of that mean.
#}

{#
    It gives what `observed_moves` would, several times as fast: each move meets its features once
    and not once for each observation, and a career is one number in the large join.
#}
{% macro means_over_first_moves(move_features) %}
    {%- set names = plylake.feature_names(move_features) %}
    {%- set observations = ref('plylake', 'int_observations') %}
    select
        observations.observation_id,
        observations.game,
        observations.source,
        observations.player_id,
        observations.game_id,
        observations.seat,
        observations.n_moves,
        means.* exclude (observation_id)
    from (
        select
            wanted.observation_id,
            {{- plylake.means_of(names) }}
        from (
            select
                observation_id,
                hash(game, source, player_id) as career,
                unnest(range(first_career_move_no, first_career_move_no + n_moves)) as step
            from {{ observations }}
        ) as wanted
        inner join (
            select
                hash(steps.game, steps.source, steps.player_id) as "of career",
                steps.career_move_no as "at step",
                {%- for name in names %}
                    features.{{ adapter.quote(name) }},
                {%- endfor %}
            from {{ ref('plylake', 'int_career_steps') }} as steps
            inner join {{ move_features }} as features
                on steps.game_id = features.game_id and steps.ply = features.ply
        ) as features
            on wanted.career = features."of career" and wanted.step = features."at step"
        group by wanted.observation_id
    ) as means
    inner join {{ observations }} as observations
        on means.observation_id = observations.observation_id
{% endmacro %}


{# The same for a model with a row per seat (game_id, seat and features). #}
{% macro means_over_first_games(seat_features) %}
    {{ plylake.means_by(
        ['observation_id', 'game', 'source', 'player_id', 'game_id', 'seat', 'n_moves'],
        ref('plylake', 'observed_games'),
        {'move_game_id': 'game_id', 'move_seat': 'seat'},
        seat_features
    ) }}
{% endmacro %}


{% macro means_over_games(move_features) %}
    {{ plylake.means_by(
        ['game', 'source', 'game_id', 'seat'],
        ref('plylake', 'int_steps'),
        {'game_id': 'game_id', 'ply': 'ply'},
        move_features
    ) }}
{% endmacro %}


{% macro feature_names(move_features) %}
    {%- set not_features = ['game_id', 'ply', 'seat', 'player_id', 'move_no'] %}
    {%- set names = [] %}
    {%- for column in adapter.get_columns_in_relation(move_features)
        if column.name not in not_features
        and (column.is_number() or column.dtype.startswith(('BOOLEAN', 'DECIMAL'))) %}
        {%- do names.append(column.name) %}
    {%- endfor %}
    {%- if execute and flags.WHICH in ('run', 'build') and not names %}
        {% do exceptions.raise_compiler_error(
            move_features.identifier ~ ' has no number or boolean to average, or is not a table or a view.'
        ) %}
    {%- endif %}
    {{- return(names) }}
{% endmacro %}


{% macro means_of(names) %}
    {%- for name in names %}
        {#- Single precision hides the last bits, which vary with the order of the sum. #}
        avg(features.{{ adapter.quote(name) }}::double)::float as {{ adapter.quote('mean_' ~ name) }},
    {%- endfor %}
{%- endmacro %}


{% macro means_by(keys, moves, matching, move_features) %}
    select
        {%- for key in keys %}
            moves.{{ key }},
        {%- endfor %}
        {{- plylake.means_of(plylake.feature_names(move_features)) }}
    from {{ moves }} as moves
    inner join {{ move_features }} as features
        on {% for ours, theirs in matching.items() -%}
            moves.{{ ours }} = features.{{ theirs }}{{ '' if loop.last else ' and ' }}
        {%- endfor %}
    group by all
{% endmacro %}


{#
    A model of means, as a row for each observation and feature. The join comes first: after the
    unpivot it would hold many times as many rows in memory.
#}
{% macro features_with_tiers(means, observations) %}
    select game, source, n_moves, tier, feature, feature_value
    from (
        select means.*, labels.tier
        from {{ means }} as means
        inner join {{ observations }} as labels on means.observation_id = labels.observation_id
    )
    unpivot (feature_value for feature in (columns('^mean_')))
{% endmacro %}
