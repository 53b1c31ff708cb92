{{ config(tags=['features']) }}

{{ means_over_first_moves(ref('pgx_move_features')) }}
