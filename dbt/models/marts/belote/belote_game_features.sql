{{ config(materialized='by_game') }}

{{ means_over_games(ref('belote_move_features')) }}
