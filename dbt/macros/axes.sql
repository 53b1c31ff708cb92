{#
    As SQL for the row's game, one of the keys of its dbt/baseline.yml:

    metrics             the names in its telemetry that the other keys use
    speed, efficiency   the axes
    counts              which seats count, if not the rated ones
    points              what the label is made of, where there are no ratings
    min_games           the shortest career that counts
#}
{% macro baseline_setting(name, default, column='game') %}
    {%- set found = {} %}
    {%- for spec in installed_games.specs().games if name in spec.baseline %}
        {%- do found.update({spec.name: spec.baseline[name]}) %}
    {%- endfor %}
    {{- case_of_game(found, default, column) -}}
{% endmacro %}


{#
    The free baseline's axes from telemetry. A mapping's own `speed` and `efficiency` come before
    its game's formulas.
#}
{% macro telemetry_axes(telemetry, keys) %}
    {%- set own = installed_games.specs().games | map(attribute='baseline.metrics', default=[]) %}
    {%- set names = own | sum(start=['speed', 'efficiency']) | unique | list %}
    with metrics as (
        select
            {{ keys }},
            {%- for name in names %}
                avg(value) filter (name = '{{ name }}') as {{ name }},
            {%- endfor %}
        from {{ telemetry }}
        where name in ('{{ names | join("', '") }}')
        group by {{ keys }}
    ),

    axes as (
        select
            * exclude (speed, efficiency),
            coalesce(speed, {{ baseline_setting('speed', 'null') }}) as speed,
            coalesce(efficiency, {{ baseline_setting('efficiency', 'null') }}) as efficiency
        from metrics
    )

    select * from axes
    where isfinite(speed) and isfinite(efficiency)
{% endmacro %}


{# `GAME/SOURCE PART`, or `GAME PART` where the source has its game's name. #}
{% macro cohort_name(part) -%}
    concat_ws('/', game, nullif(source, game)) || ' ' || {{ part }}
{%- endmacro %}
