{{ config(materialized='by_observation', tags=['features']) }}

{{ means_over_first_moves(ref('four_in_a_row_move_features')) }}
