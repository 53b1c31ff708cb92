{#
    The free baseline's axes from telemetry. A mapping's own `speed` and `efficiency` come before
    its game's formulas.
#}
{% macro telemetry_axes(telemetry, keys) %}
    {%- set names = [
        'speed', 'efficiency', 'apm', 'select_by_hotkeys', 'pps', 'points', 'turns', 'realtime'
    ] %}
    with figures as (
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
            coalesce(speed, case game
                when 'starcraft' then apm
                when 'tetrio' then pps
                when 'nethack' then turns / nullif(realtime, 0)
            end) as speed,
            coalesce(efficiency, case game
                when 'starcraft' then select_by_hotkeys / nullif(apm / 60, 0)
                when 'tetrio' then apm / nullif(60 * pps, 0)
                when 'nethack' then points / nullif(turns, 0)
            end) as efficiency
        from figures
    )

    select * from axes
    where isfinite(speed) and isfinite(efficiency)
{% endmacro %}


{# Such as `chess/lichess 600+0`, or `tetrio players` where the source has its game's name. #}
{% macro cohort_name(part) -%}
    concat_ws('/', game, nullif(source, game)) || ' ' || {{ part }}
{%- endmacro %}
