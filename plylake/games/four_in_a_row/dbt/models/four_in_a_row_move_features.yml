models:
  - name: four_in_a_row_move_features
    description: >
      One row per judged four-in-a-row move, with the game's own features.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: not (missed_win and missed_block)
      - holds: {arguments: {condition: centre_distance between 0 and 4}}
    columns:
      - name: missed_win
        description: Whether the mover could win at once and did not.
      - name: missed_block
        description: >
          Whether the opponent threatened to win at once, and the mover, who had no win, blocked no
          threat.
      - name: made_threat
        description: Whether the move made a new threat to win at once.
