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
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: moved_pawn
        description: "{{ doc('moved_pawn') }}"
      - name: moved_minor_piece
        description: "{{ doc('moved_minor_piece') }}"
      - name: moved_rook
        description: "{{ doc('moved_rook') }}"
      - name: moved_queen
        description: "{{ doc('moved_queen') }}"
      - name: moved_king
        description: "{{ doc('moved_king') }}"
      - name: is_castling
        description: "{{ doc('is_castling') }}"
      - name: is_capture
        description: "{{ doc('is_capture') }}"
      - name: gave_check
        description: "{{ doc('gave_check') }}"
      - name: missed_mate
        description: "{{ doc('missed_mate') }}"
      - name: allowed_mate
        description: "{{ doc('allowed_mate') }}"
      - name: opening_loss
        description: "{{ doc('opening_loss') }}"
      - name: serious_loss
        description: "{{ doc('serious_loss') }}"
