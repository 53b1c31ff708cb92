{{ config(materialized='by_observation', tags=['features']) }}

{{ means_over_first_moves(ref('leduc_holdem_move_features')) }}
