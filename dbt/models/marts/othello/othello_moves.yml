models:
  - name: othello_moves
    description: >
      One row per judged Othello move, with all its facts and the mover's rating, so that common
      questions need no join.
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
        description: Always `play`, since a forced pass is not judged.
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: move_no
        description: The count of the player's own moves in the game, from 1.
      - name: action
        description: The square, from 0 for a1 to 63 for h8.
      - name: notation
        description: The square as players write it.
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
        description: Equal for equal positions with the same side to move.
      - name: n_legal
        description: The number of legal moves.
      - name: had_win
        description: Whether some move won at once.
      - name: took_win
        description: Whether this one did.
      - name: could_give_win
        description: Whether some move let the opponent win at once.
      - name: gave_win
        description: Whether this one did.
      - name: best_action
        description: The judge's move. Among equals, the one played.
      - name: best_move
        description: The judge's move as players write it.
      - name: best_value
        description: The final disc margin that the judge expects for the mover after the best move.
      - name: loss
        description: "{{ doc('loss') }}"
      - name: average_loss
        description: The mean loss of all legal moves.
      - name: n_better
        description: The number of legal moves that were better.
      - name: is_exact
        description: Whether the judge searched to the end of the game.
      - name: expected_loss
        description: "{{ doc('expected_loss') }}"
      - name: weak_likelihood
        description: "{{ doc('weak_likelihood') }}"
      - name: middle_likelihood
        description: "{{ doc('middle_likelihood') }}"
      - name: strong_likelihood
        description: "{{ doc('strong_likelihood') }}"
      - name: corners_opened
        description: The corners that the opponent can play in now and could not before.
      - name: own_discs
        description: The mover's discs after the move.
      - name: opponent_discs
        description: The opponent's discs after the move.
      - name: took_corner
        description: "{{ doc('took_corner') }}"
      - name: on_x_square
        description: "{{ doc('on_x_square') }}"
      - name: on_c_square
        description: "{{ doc('on_c_square') }}"
      - name: on_edge
        description: "{{ doc('on_edge') }}"
      - name: n_flipped
        description: "{{ doc('n_flipped') }}"
      - name: own_mobility
        description: "{{ doc('own_mobility') }}"
      - name: opponent_mobility
        description: "{{ doc('opponent_mobility') }}"
      - name: own_frontier
        description: "{{ doc('own_frontier') }}"
      - name: opponent_frontier
        description: "{{ doc('opponent_frontier') }}"
