models:
  - name: connect_four_moves
    description: >
      One row per judged Connect Four move, with all its facts and the mover's rating, so that
      common questions need no join.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: centre_distance = abs(action - 3) and height between 0 and 5
    columns:
      - name: kind
        description: Always `play`.
      - name: action
        description: The column, from 0 to 6.
      - name: notation
        description: The column as players write it, from 1 to 7.
      - name: best_value
        description: The best move's value for the mover, from -1 for a loss to 1 for a win.
      - name: is_exact
        description: Whether the solver gave the values.
      - name: centre_distance
        description: The columns between the move and the central one.
      - name: height
        description: The stones that were already in the column.
      - name: threats_faced
        description: The columns in which the opponent threatened to win at once, before the move.
      - name: blocked
        description: Whether the move was in one of them.
      - name: opened_win
        description: >
          Whether the move filled the cell under one that wins for the opponent, and did not end the
          game.
      - name: threats_made
        description: The columns in which the mover now threatens to win at once and did not before.
      - name: threes_made
        description: The empty cells that would now win for the mover and did not before.
