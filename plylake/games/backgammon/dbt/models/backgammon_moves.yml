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
      - name: kind
        description: The kind of action. A forced pass is not judged.
      - name: action
        description: The roll and the whole play, packed as docs/reference/games.md describes.
      - name: notation
        description: The roll and the play as players write them.
      - name: position_key
        description: Equal for the same board, roll and cube as the mover sees them.
      - name: n_legal
        description: The number of positions that the roll could lead to.
      - name: could_give_win
        description: Whether some move left the opponent a roll that wins at once.
      - name: best_value
        description: The points that the judge expects for the mover after the best move.
      - name: is_exact
        description: Always false, since the judge does not search.
      - name: had_contact
        description: Whether the sides had yet to pass each other before the turn.
      - name: was_on_bar
        description: Whether the mover began the turn on the bar.
      - name: n_entered
        description: The checkers that the turn brought in from the bar.
      - name: n_hits
        description: The opposing checkers that the turn sent to the bar.
      - name: n_borne_off
        description: The checkers that the turn bore off.
      - name: moved_back_checker
        description: >
          Whether a checker moved on from a point in the opponent's home board. Entering alone is
          not that.
      - name: n_blots
        description: The mover's points with a single checker after the turn.
      - name: n_blots_in_range
        description: >
          The mover's blots that lie 1 to 6 pips ahead of an opposing checker after the turn.
      - name: points_made
        description: >
          The points with two or more of the mover's checkers that had fewer before the turn.
      - name: points_broken
        description: >
          The points that had two or more of the mover's checkers and have fewer after the turn.
      - name: home_points
        description: The mover's made points in their home board after the turn.
      - name: longest_prime
        description: The mover's longest run of made points after the turn.
      - name: n_stacked
        description: The mover's checkers beyond the third on each point after the turn.
      - name: own_pips
        description: The pips that the mover still needs after the turn.
      - name: opponent_pips
        description: The pips that the opponent still needs after the turn.
