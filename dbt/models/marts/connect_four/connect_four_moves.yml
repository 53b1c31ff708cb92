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
        description: The column, from 0 to 6.
      - name: notation
        description: The column as players write it, from 1 to 7.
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
        description: "The best move's value for the mover, from -1 for a loss to 1 for a win."
      - name: loss
        description: "{{ doc('loss') }}"
      - name: average_loss
        description: The mean loss of all legal moves.
      - name: n_better
        description: The number of legal moves that were better.
      - name: is_exact
        description: Whether the solver gave the values.
      - name: expected_loss
        description: "{{ doc('expected_loss') }}"
      - name: weak_likelihood
        description: "{{ doc('weak_likelihood') }}"
      - name: middle_likelihood
        description: "{{ doc('middle_likelihood') }}"
      - name: strong_likelihood
        description: "{{ doc('strong_likelihood') }}"
      - name: centre_distance
        description: "{{ doc('centre_distance') }}"
      - name: height
        description: The stones that were already in the column.
      - name: threats_faced
        description: The columns in which the opponent threatened to win at once, before the move.
      - name: blocked
        description: Whether the move was in one of them.
      - name: opened_win
        description: "{{ doc('opened_win') }}"
      - name: threats_made
        description: The columns in which the mover now threatens to win at once and did not before.
      - name: threes_made
        description: The empty cells that would now win for the mover and did not before.
