{{ config(materialized='by_game') }}

{{ means_over_games(ref('leduc_holdem_move_features')) }}
