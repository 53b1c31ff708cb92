models:
  - name: chess_move_features
    description: >
      One row per judged chess move, with the game's own features. None gives a position's value or
      its material.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: serious_loss >= 0 and not (is_castling and is_capture)
    columns:
      - name: moved_pawn
        description: Whether a pawn moved.
      - name: moved_minor_piece
        description: Whether a knight or a bishop moved.
      - name: moved_rook
        description: Whether a rook moved, castling aside.
      - name: moved_queen
        description: Whether a queen moved.
      - name: moved_king
        description: Whether the king moved, castling aside.
      - name: missed_mate
        description: Whether there was a mate in one and the move was another.
      - name: allowed_mate
        description: Whether the move allowed a mate in one.
      - name: opening_loss
        description: The loss before the game's `middle_ply`. Null later, and in decided positions.
      - name: serious_loss
        description: >
          The part of the loss beyond 20 centipawns, up to 500. Null in decided positions.
