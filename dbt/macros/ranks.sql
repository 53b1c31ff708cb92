{# A value's rank from 1 among the rows that share `keys`, with ties averaged. #}
{% macro mean_rank(value, keys) -%}
    (
        rank() over (partition by {{ keys }} order by {{ value }})
        + (count(*) over (partition by {{ keys }}, {{ value }}) - 1) / 2
    )
{%- endmacro %}


{# Spearman's rho, from two columns of ranks. Null when either is constant. #}
{% macro rank_correlation(ranks, other_ranks) -%}
    nullif(corr({{ ranks }}, {{ other_ranks }}), 'nan'::double)::float
{%- endmacro %}


{# For each group of `players`: how well speed, efficiency and the two together rank the label. #}
{% macro axis_scores(players, keys) %}
    with ranked as (
        select
            {{ keys }},
            speed,
            {{ mean_rank('speed', keys) }} as speed_rank,
            {{ mean_rank('efficiency', keys) }} as efficiency_rank,
            {{ mean_rank('label', keys) }} as label_rank
        from {{ players }}
    ),

    combined as (
        select
            *,
            {{ mean_rank('speed_rank + efficiency_rank', keys) }} as combined_rank
        from ranked
    )

    select
        {{ keys }},
        count(*) as n_players,
        {{ rank_correlation('speed_rank', 'label_rank') }} as speed_rho,
        {{ rank_correlation('efficiency_rank', 'label_rank') }} as efficiency_rho,
        if(count(speed) > 0, {{ rank_correlation('combined_rank', 'label_rank') }}, null)
            as combined_rho
    from combined
    group by {{ keys }}
    having count(*) >= {{ var('baseline_min_players') }}
{% endmacro %}
