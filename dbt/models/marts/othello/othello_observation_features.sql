{{ config(materialized='by_observation', tags=['features']) }}

{{ means_over_first_moves(ref('othello_move_features')) }}
