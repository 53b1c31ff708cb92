models:
  - name: backgammon_moves
    description: >
      One row per judged backgammon turn, with all its facts and the mover's rating, so that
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
        description: The kind of action. A forced pass is not judged.
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: move_no
        description: The count of the player's own moves in the game, from 1.
      - name: action
        description: The roll and the whole play, packed as docs/backgammon.md describes.
      - name: notation
        description: The roll and the play as players write them.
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
        description: Equal for the same board, roll and cube as the mover sees them.
      - name: n_legal
        description: The number of positions that the roll could lead to.
      - name: had_win
        description: Whether some move won at once.
      - name: took_win
        description: Whether this one did.
      - name: could_give_win
        description: Whether some move left the opponent a roll that wins at once.
      - name: gave_win
        description: Whether this one did.
      - name: best_action
        description: The judge's move. Among equals, the one played.
      - name: best_move
        description: The judge's move as players write it.
      - name: best_value
        description: The points that the judge expects for the mover after the best move.
      - name: loss
        description: "{{ doc('loss') }}"
      - name: average_loss
        description: The mean loss of all legal moves.
      - name: n_better
        description: The number of legal moves that were better.
      - name: is_exact
        description: Always false, since the judge does not search.
      - name: expected_loss
        description: "{{ doc('expected_loss') }}"
      - name: weak_likelihood
        description: "{{ doc('weak_likelihood') }}"
      - name: middle_likelihood
        description: "{{ doc('middle_likelihood') }}"
      - name: strong_likelihood
        description: "{{ doc('strong_likelihood') }}"
      - name: had_contact
        description: Whether the sides had yet to pass each other before the turn.
      - name: was_on_bar
        description: Whether the mover began the turn on the bar.
      - name: n_entered
        description: "{{ doc('n_entered') }}"
      - name: n_hits
        description: "{{ doc('n_hits') }}"
      - name: n_borne_off
        description: The checkers that the turn bore off.
      - name: moved_back_checker
        description: "{{ doc('moved_back_checker') }}"
      - name: n_blots
        description: "{{ doc('n_blots') }}"
      - name: n_blots_in_range
        description: "{{ doc('n_blots_in_range') }}"
      - name: points_made
        description: "{{ doc('points_made') }}"
      - name: points_broken
        description: "{{ doc('points_broken') }}"
      - name: home_points
        description: "{{ doc('home_points') }}"
      - name: longest_prime
        description: "{{ doc('longest_prime') }}"
      - name: n_stacked
        description: "{{ doc('n_stacked') }}"
      - name: own_pips
        description: "{{ doc('own_pips') }}"
      - name: opponent_pips
        description: The pips that the opponent still needs after the turn.
