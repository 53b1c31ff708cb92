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
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: is_agent
        description: "{{ doc('is_agent') }}"
      - name: kind
        description: Always `play`.
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: move_no
        description: The count of the player's own moves in the game, from 1.
      - name: action
        description: 0 for a check or a call, 1 for a bet or a raise, and 2 for a fold.
      - name: notation
        description: "`call`, `raise` or `fold`."
      - name: think_ms
        description: The time taken, where the source gives it.
      - name: clock_ms
        description: The time left, where the source gives it.
      - name: played_at
        description: "{{ doc('played_at') }}"
      - name: rating
        description: "{{ doc('rating') }}"
      - name: tier
        description: "{{ doc('tier') }}"
      - name: judge
        description: "{{ doc('judge') }}"
      - name: position_key
        description: Equal for the same cards and betting, as far as the mover can see them.
      - name: n_legal
        description: The number of legal moves.
      - name: had_win
        description: Whether some move won the hand at once, as the cards lay.
      - name: took_win
        description: Whether this one did.
      - name: could_give_win
        description: Whether some move let the opponent win at once, as the cards lay.
      - name: gave_win
        description: Whether this one did.
      - name: best_action
        description: The judge's move. Among equals, the one played.
      - name: best_move
        description: The judge's move as players write it.
      - name: best_value
        description: The chips that the mover can expect from the best move, against the equilibrium.
      - name: loss
        description: "{{ doc('loss') }}"
      - name: average_loss
        description: The mean loss of all legal moves.
      - name: n_better
        description: The number of legal moves that were better.
      - name: is_exact
        description: Always false, since the equilibrium is only approached.
      - name: expected_loss
        description: "{{ doc('expected_loss') }}"
      - name: weak_likelihood
        description: "{{ doc('weak_likelihood') }}"
      - name: middle_likelihood
        description: "{{ doc('middle_likelihood') }}"
      - name: strong_likelihood
        description: "{{ doc('strong_likelihood') }}"
      - name: betting_round
        description: 1, or 2 once the public card is turned over.
      - name: hand
        description: 0 for a jack, 1 for a queen, 2 for a king and 3 for a pair.
      - name: was_ahead
        description: Whether the hand beat the opponent's, without a public card that is still to come.
      - name: faced_raise
        description: Whether there was a bet to call.
      - name: called
        description: "{{ doc('called') }}"
      - name: raised
        description: "{{ doc('raised') }}"
      - name: folded
        description: "{{ doc('folded') }}"
      - name: chips_added
        description: "{{ doc('chips_added') }}"
      - name: chips_committed
        description: "{{ doc('chips_committed') }}"
