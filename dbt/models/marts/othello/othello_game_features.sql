{{ config(materialized='by_game') }}

{{ means_over_games(ref('othello_move_features')) }}
