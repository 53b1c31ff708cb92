{#
    These turn a model with a row per move (game_id, ply and features) into coarser grains. Every
    number and boolean becomes mean_<name>, and a null leaves its move out of that mean.
#}

{% macro means_over_first_moves(move_features) %}
    {{ plylake.means_by(
        ['observation_id', 'game', 'source', 'player_id', 'game_id', 'seat', 'n_moves'],
        ref('plylake', 'observed_moves'),
        {'move_game_id': 'game_id', 'ply': 'ply'},
        move_features
    ) }}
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


{% macro means_by(keys, moves, matching, move_features) %}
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
    select
        {%- for key in keys %}
            moves.{{ key }},
        {%- endfor %}
        {%- for name in names %}
            {#- Single precision hides the last bits, which vary with the order of the sum. #}
            avg(features.{{ adapter.quote(name) }}::double)::float
                as {{ adapter.quote('mean_' ~ name) }},
        {%- endfor %}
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
