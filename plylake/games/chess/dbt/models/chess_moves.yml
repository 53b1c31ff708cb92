models:
  - name: chess_moves
    description: >
      One row per judged chess move, with all its facts, the mover's rating and result, and the
      game's opening, time control and address, so that common questions need no join.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: loss between 0 and best_value + 800 and best_value <= 800
      - holds:
          arguments:
            condition: not took_win or (had_win and gave_check and coalesce(loss, 0) = 0)
    columns:
      - name: seat
        description: >
          Seat 0 moved first. After a set-up position that may be Black, so use `is_white`.
      - name: kind
        description: Always `play`.
      - name: action
        description: >
          Origin + 64 × target + 4096 × the piece promoted to, with squares from a1 = 0 to h8 = 63.
      - name: notation
        description: The move in standard algebraic notation.
      - name: think_ms
        description: The time taken, where the clocks give it.
      - name: clock_ms
        description: >
          The time left after the move, its increment included, where the source gives it.
      - name: position_key
        description: >
          A hash of the position before the move: pieces, side to move, castling rights and legal en
          passant. `position_key('chess', FEN)` gives it in `plylake sql`.
      - name: had_win
        description: Whether there was a mate in one.
      - name: took_win
        description: Whether this move gave mate.
      - name: could_give_win
        description: Whether some move allowed a mate in one.
      - name: best_action
        description: Always null, since a source evaluates only the move played.
      - name: best_move
        description: Always null, since a source evaluates only the move played.
      - name: best_value
        description: >
          The stated evaluation before the move, in centipawns for the mover, clipped to ±800. A
          forced mate is ±800.
      - name: loss
        description: >
          The centipawns by which the clipped evaluation fell for the mover, and never negative.
          Null unless it is known before and after the move.
      - name: average_loss
        description: Always null, since a source evaluates only the move played.
      - name: n_better
        description: Always null, since a source evaluates only the move played.
      - name: is_exact
        description: Always null, since a source does not say how far it searched.
      - name: is_white
        description: Whether White moved.
      - name: piece
        description: >
          1 pawn, 2 knight, 3 bishop, 4 rook, 5 queen, 6 king. Castling is 6 and a promotion 1.
      - name: is_capture
        description: Whether the move took a piece, en passant included.
      - name: is_castling
        description: Whether the move was castling.
      - name: is_promotion
        description: Whether a pawn was promoted.
      - name: was_in_check
        description: Whether the mover was in check.
      - name: gave_check
        description: Whether the move gave check or mate.
      - name: own_material
        description: The mover's material after the move, counting 1, 3, 3, 5 and 9.
      - name: opponent_material
        description: The opponent's material after the move.
      - name: score
        description: "The mover's result in the game: 1, 0.5 or 0. Null when there is none."
      - name: eco
        description: The opening's ECO code, as the source states it.
      - name: opening
        description: The opening's name, as the source states it.
      - name: time_control
        description: As PGN writes it, such as `600+5` for 600 seconds and 5 more a move.
      - name: speed
        description: Lichess's class of that time control, from `ultrabullet` to `classical`.
      - name: url
        description: The game's address, where the source gives it.
