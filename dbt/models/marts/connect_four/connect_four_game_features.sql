{{ config(materialized='by_game') }}

{{ means_over_games(ref('connect_four_move_features')) }}
