models:
  - name: NAME_move_features
    description: >
      One row per judged move, with the features that any game's rules give, and the game's own
      facts.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds: {arguments: {condition: n_legal >= 1 and not (took_win and missed_win)}}
    columns:
      - name: took_win
        description: Whether the mover took a win at once. Null unless there was one.
      - name: handed_win
        description: Whether the opponent can win at once after the move.
      - name: missed_win
        description: Whether the mover could win at once and did not.
