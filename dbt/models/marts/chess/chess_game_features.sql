{{ means_over_games(ref('chess_move_features')) }}
