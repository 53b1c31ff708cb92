{# Has plylake's plugin commit what was built, as Parquet, if all of it succeeded. #}
{% macro finish(results) %}
    {% if execute and results %}
        {% do adapter.store_relation('plylake', this, [], '', '', {
            'graph': graph.nodes, 'results': results, 'selected': selected_resources,
        }) %}
    {% endif %}
{% endmacro %}
