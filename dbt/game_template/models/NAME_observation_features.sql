{{ config(materialized='by_observation', tags=['features']) }}

{{ means_over_first_moves(ref('NAME_move_features')) }}
