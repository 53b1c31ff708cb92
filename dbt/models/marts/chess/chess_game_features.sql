{{ config(materialized='by_game') }}

{{ means_over_games(ref('chess_move_features')) }}
