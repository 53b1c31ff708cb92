{{ config(materialized='by_observation', meta={'games': 'select game from stg_regrets'}) }}

{{ means_over_first_moves(ref('reference_move_features')) }}
