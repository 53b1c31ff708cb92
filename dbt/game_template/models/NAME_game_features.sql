{{ config(materialized='by_game') }}

{{ means_over_games(ref('NAME_move_features')) }}
