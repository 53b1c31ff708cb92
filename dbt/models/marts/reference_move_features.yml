models:
  - name: reference_move_features
    description: >
      One row per move that a study's reference network has valued. The features are null where it
      finds all legal moves equal.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: regret >= 0
    columns:
      - name: regret
        description: >
          The reference network's value of its own move, less its value of the move played.
      - name: agreement
        description: Whether the reference network values no move higher.
