models:
  - name: leduc_holdem_move_features
    description: >
      One row per judged Leduc move, with the game's own features.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: raised::int + called::int + folded::int = 1
      - holds: {arguments: {condition: chips_committed between 1 and 13}}
    columns:
      - name: raised_jack
        description: >
          Whether the mover bet or raised with an unpaired jack. Null with any other hand.
      - name: called_jack
        description: >
          Whether the mover checked or called with an unpaired jack. Null with any other hand.
      - name: folded_jack
        description: Whether the mover folded with an unpaired jack. Null with any other hand.
      - name: raised_queen
        description: >
          Whether the mover bet or raised with an unpaired queen. Null with any other hand.
      - name: called_queen
        description: >
          Whether the mover checked or called with an unpaired queen. Null with any other hand.
      - name: folded_queen
        description: Whether the mover folded with an unpaired queen. Null with any other hand.
      - name: raised_king
        description: >
          Whether the mover bet or raised with an unpaired king. Null with any other hand.
      - name: called_king
        description: >
          Whether the mover checked or called with an unpaired king. Null with any other hand.
      - name: folded_king
        description: Whether the mover folded with an unpaired king. Null with any other hand.
      - name: raised_pair
        description: Whether the mover bet or raised with a pair. Null with any other hand.
      - name: called_pair
        description: Whether the mover checked or called with a pair. Null with any other hand.
      - name: folded_pair
        description: Whether the mover folded with a pair. Null with any other hand.
      - name: bluff_raised
        description: >
          Whether the move was a bet or a raise with an unpaired jack, which can beat nothing.
      - name: folded_best_hand
        description: Whether the mover folded a hand that was ahead of the opponent's.
      - name: folded_to_raise
        description: Whether the mover folded. Null unless there was a bet to call.
