models:
  - name: four_in_a_row_moves
    description: >
      One row per judged four-in-a-row move, with all its facts and the mover's rating, so that
      common questions need no join.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: centre_distance = abs(action % 9 - 4)
    columns:
      - name: kind
        description: Always `play`.
      - name: action
        description: The cell, as 9 × its row + its column, both from 0.
      - name: notation
        description: The cell, from `a1` to `i4`.
      - name: best_value
        description: The best move's value for the mover, from -1 for a loss to 1 for a win.
      - name: is_exact
        description: Whether the search reached the end of the game.
      - name: centre_distance
        description: The columns between the move and the central one.
      - name: on_outer_row
        description: Whether the move was in the first row or the last.
      - name: own_neighbours
        description: The mover's stones that touch the new one.
      - name: opponent_neighbours
        description: The opponent's stones that touch the new one.
      - name: threats_faced
        description: The cells in which the opponent threatened to win, before the move.
      - name: blocked
        description: Whether the move was in one of them.
      - name: threats_made
        description: The empty cells that would now win for the mover and did not before.
