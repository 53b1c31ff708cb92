{{ config(materialized='by_observation', tags=['features']) }}

{{ means_over_first_moves(ref('backgammon_move_features')) }}
