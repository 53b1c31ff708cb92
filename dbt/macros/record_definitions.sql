{#
    Keeps each model's compiled SQL in the database that it built. `plylake train` copies it from
    there into the saved model, so the SQL matches the marts however dbt was run.
#}
{% macro record_definitions(results) %}
    {% set built = results | selectattr('node.resource_type', 'eq', 'model') | list %}
    {% if execute and built %}
        create table if not exists model_definitions (
            id varchar, name varchar, relation varchar, is_features boolean, parents json, sql varchar
        );

        {% set compiled = {} %}
        {% for result in built if result.status == 'success' %}
            {% do compiled.update({result.node.unique_id: result.node.compiled_code}) %}
        {% endfor %}

        {% set models = graph.nodes.values() | selectattr('resource_type', 'eq', 'model') | list %}
        delete from model_definitions where id not in (
            {%- for node in models if node.relation_name and node.unique_id not in compiled %}
                {{ plylake.sql_text(node.unique_id) }},
            {%- endfor %} ''
        );

        {% for node in models if not node.relation_name or node.unique_id in compiled %}
            insert into model_definitions values (
                {{ plylake.sql_text(node.unique_id) }},
                {{ plylake.sql_text(node.name) }},
                {{ plylake.sql_text(node.relation_name) }},
                {{ 'features' in node.tags }},
                {{ plylake.sql_text(tojson(node.depends_on.nodes | sort)) }},
                {{ plylake.sql_text(compiled.get(node.unique_id)) }}
            );
        {% endfor %}
    {% endif %}
{% endmacro %}


{% macro sql_text(text) -%}
    {{ 'null' if text is none else "'" ~ text | replace("'", "''") ~ "'" }}
{%- endmacro %}
