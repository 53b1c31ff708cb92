{{ config(materialized='by_game') }}

{{ means_over_games(ref('move_features')) }}
