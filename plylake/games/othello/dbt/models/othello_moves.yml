models:
  - name: othello_moves
    description: >
      One row per judged Othello move, with all its facts and the mover's rating, so that common
      questions need no join.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: (loss = 0) = (action = best_action)
    columns:
      - name: kind
        description: Always `play`, since a forced pass is not judged.
      - name: action
        description: The square, from 0 for a1 to 63 for h8.
      - name: notation
        description: The square as players write it.
      - name: best_value
        description: The final disc margin that the judge expects for the mover after the best move.
      - name: corners_opened
        description: The corners that the opponent can play in now and could not before.
      - name: own_discs
        description: The mover's discs after the move.
      - name: opponent_discs
        description: The opponent's discs after the move.
      - name: took_corner
        description: Whether the move took a corner.
      - name: on_x_square
        description: Whether the move was diagonally next to an empty corner.
      - name: on_c_square
        description: Whether the move was on an edge, next to an empty corner.
      - name: on_edge
        description: Whether the move was on an edge, corners aside.
      - name: n_flipped
        description: The discs that the move turned over.
      - name: own_mobility
        description: The moves that the mover would have in the position after the move.
      - name: opponent_mobility
        description: The moves that the opponent has after the move.
      - name: own_frontier
        description: The mover's discs that touch an empty square after the move.
      - name: opponent_frontier
        description: The opponent's discs that touch an empty square after the move.
