{{ config(materialized='by_observation', tags=['features']) }}

{{ means_over_first_moves(ref('chess_move_features')) }}
