{{ config(materialized='by_game') }}

{{ means_over_games(ref('backgammon_move_features')) }}
