{#
    Materializations for a plain select whose rows each depend on one game, one player or one
    observation. plylake's plugin runs the select on only what has changed, a slice at a time.
#}

{% materialization by_game, adapter='duckdb' %}
    {{ return(plylake.keep_up_to_date('by_game', compiled_code)) }}
{% endmaterialization %}


{% materialization by_player, adapter='duckdb' %}
    {{ return(plylake.keep_up_to_date('by_player', compiled_code)) }}
{% endmaterialization %}


{% materialization by_observation, adapter='duckdb' %}
    {{ return(plylake.keep_up_to_date('by_observation', compiled_code)) }}
{% endmaterialization %}


{% macro keep_up_to_date(scope, select) %}
    {% set table, existing = this.incorporate(type='table'), load_cached_relation(this) %}
    {% set incremental, others = [], [] %}
    {% for node in graph.nodes.values() if node.resource_type == 'model' %}
        {% set is_incremental = node.config.materialized in ('by_game', 'by_player', 'by_observation') %}
        {% do (incremental if is_incremental else others).append(node.relation_name) %}
    {% endfor %}

    {{ run_hooks(pre_hooks, inside_transaction=False) }}
    {{ run_hooks(pre_hooks) }}
    {% if existing and not existing.is_table %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {# The plugin has a transaction of its own, which an open one would not see. #}
    {% call statement('main') %} select 1 {% endcall %}
    {% do adapter.commit() %}
    {% do adapter.store_relation('plylake', table, [], '', '', {
        'incremental': incremental,
        'others': others,
        'model': {
            'name': model.relation_name,
            'sql': select,
            'scope': scope,
            'games': model.config.meta.get('games'),
            'joins_as_written': model.package_name != 'workspace' and scope == 'by_game',
            'afresh': should_full_refresh() or not (existing and existing.is_table),
        },
    }) %}

    {% call statement('reopen') %} select 1 {% endcall %}
    {{ run_hooks(post_hooks) }}
    {% do persist_docs(table, model) %}
    {% do adapter.commit() %}
    {{ run_hooks(post_hooks, inside_transaction=False) }}
    {{ return({'relations': [table]}) }}
{% endmacro %}
