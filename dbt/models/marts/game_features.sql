{{ means_over_games(ref('move_features')) }}
