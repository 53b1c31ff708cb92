{{ config(
    materialized='by_observation',
    meta={'games': 'select game from pgx_move_features'},
    tags=['features']
) }}

{{ means_over_first_moves(ref('pgx_move_features')) }}
