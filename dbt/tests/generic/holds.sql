{# The condition is false in no row. #}
{% test holds(model, condition) %}
    select * from {{ model }}
    where not ({{ condition }})
{% endtest %}
