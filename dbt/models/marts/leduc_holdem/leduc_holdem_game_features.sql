{{ means_over_games(ref('leduc_holdem_move_features')) }}
