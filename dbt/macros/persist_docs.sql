{#
    A column is described once. One that its model's YAML leaves out takes the description that it
    has in its game's NAME_moves, or else in one of `shared`. mean_X takes that of X in a parent.
#}
{% macro duckdb__persist_docs(relation, model, for_relation, for_columns) %}
    {% if model.package_name == 'workspace' or not config.persist_column_docs() %}
        {{ return(default__persist_docs(relation, model, for_relation, for_columns)) }}
    {% endif %}
    {% set shared = ['observations', 'stg_moves', 'stg_facts'] %}
    {% set ids = [] %}
    {% for name in shared %}
        {% do ids.append('model.plylake.' ~ name) %}
    {% endfor %}
    {% for spec in installed_games.specs().games if model.name.startswith(spec.prefix ~ '_') %}
        {% do ids.append('model.' ~ model.package_name ~ '.' ~ spec.prefix ~ '_moves') %}
    {% endfor %}
    {% set texts = plylake.descriptions(ids + [model.unique_id]) %}
    {% set averaged = plylake.descriptions(ids + model.depends_on.nodes) %}

    {% call statement('persist_docs') %}
        {{ alter_relation_comment(relation, model.description) }}
        {% for column in adapter.get_columns_in_relation(relation) %}
            {% set mean = column.name.startswith('mean_') and averaged.get(column.name[5:]) %}
            {% set text = texts.get(column.name) or (mean and 'Mean per move. ' ~ mean) %}
            {% if text %}
                comment on column {{ relation }}.{{ column.quoted }} is {{ plylake.sql_text(text | trim) }};
            {% endif %}
        {% endfor %}
    {% endcall %}
{% endmacro %}


{# By column, its description in the last of these models that has one. #}
{% macro descriptions(ids) %}
    {% set found = {} %}
    {% for id in ids if id in graph.nodes %}
        {% for column in graph.nodes[id].columns.values() if column.description %}
            {% do found.update({column.name: column.description}) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
