models:
  - name: connect_four_move_features
    description: >
      One row per judged Connect Four move, with the game's own features.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: handed_win or not (missed_block or opened_win)
      - holds: {arguments: {condition: centre_distance between 0 and 3}}
    columns:
      - name: took_win
        description: Whether the mover took a win at once. Null unless there was one.
      - name: missed_win
        description: Whether the mover could win at once and did not.
      - name: missed_block
        description: >
          Whether the opponent threatened to win at once, and the mover, who had no win, blocked no
          threat.
      - name: handed_win
        description: Whether the opponent can win at once after the move.
      - name: made_threat
        description: Whether the move made a new threat to win at once.
      - name: made_three
        description: >
          Whether the move made a new empty cell that would win for the mover, playable yet or not.
