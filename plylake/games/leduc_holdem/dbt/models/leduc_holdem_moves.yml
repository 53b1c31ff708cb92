models:
  - name: leduc_holdem_moves
    description: >
      One row per judged Leduc move, with all its facts and the mover's rating, so that
      common questions need no join.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: (loss = 0) = (action = best_action)
    columns:
      - name: kind
        description: Always `play`.
      - name: action
        description: 0 for a check or a call, 1 for a bet or a raise, and 2 for a fold.
      - name: notation
        description: "`call`, `raise` or `fold`."
      - name: position_key
        description: Equal for the same cards and betting, as far as the mover can see them.
      - name: had_win
        description: Whether some move won the hand at once, as the cards lay.
      - name: could_give_win
        description: Whether some move let the opponent win at once, as the cards lay.
      - name: best_value
        description: >
          The chips that the mover can expect from the best move, against the equilibrium.
      - name: is_exact
        description: Always false, since the equilibrium is only approached.
      - name: betting_round
        description: 1, or 2 once the public card is turned over.
      - name: hand
        description: 0 for a jack, 1 for a queen, 2 for a king and 3 for a pair.
      - name: was_ahead
        description: >
          Whether the hand beat the opponent's, without a public card that is still to come.
      - name: faced_raise
        description: Whether there was a bet to call.
      - name: called
        description: Whether the move was a check or a call.
      - name: raised
        description: Whether the move was a bet or a raise.
      - name: folded
        description: Whether the move was a fold.
      - name: chips_added
        description: The chips that the move put in the pot.
      - name: chips_committed
        description: The mover's chips in the pot after the move, the ante included.
