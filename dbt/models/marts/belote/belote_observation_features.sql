{{ config(materialized='by_observation', tags=['features']) }}

{{ means_over_first_moves(ref('belote_move_features')) }}
