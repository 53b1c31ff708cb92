{{ config(materialized='by_game') }}

{{ means_over_games(ref('four_in_a_row_move_features')) }}
