{{ config(
    materialized='by_observation',
    meta={'games': 'select game from policy_move_features'},
    tags=['features']
) }}

{{ means_over_first_moves(ref('policy_move_features')) }}
