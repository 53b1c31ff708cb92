{{ means_over_first_moves(ref('reference_move_features')) }}
