models:
  - name: chess_observation_features
    description: >
      One row per chess observation: `chess_move_features` averaged over its N moves.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: mean_moved_pawn between 0 and 1
    columns:
      - name: observation_id
        description: "{{ doc('observation_id') }}"
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: game_id
        description: "{{ doc('start_game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: n_moves
        description: "{{ doc('n_moves') }}"
      - name: mean_moved_pawn
        description: "Mean per move. {{ doc('moved_pawn') }}"
      - name: mean_moved_minor_piece
        description: "Mean per move. {{ doc('moved_minor_piece') }}"
      - name: mean_moved_rook
        description: "Mean per move. {{ doc('moved_rook') }}"
      - name: mean_moved_queen
        description: "Mean per move. {{ doc('moved_queen') }}"
      - name: mean_moved_king
        description: "Mean per move. {{ doc('moved_king') }}"
      - name: mean_is_castling
        description: "Mean per move. {{ doc('is_castling') }}"
      - name: mean_is_capture
        description: "Mean per move. {{ doc('is_capture') }}"
      - name: mean_gave_check
        description: "Mean per move. {{ doc('gave_check') }}"
      - name: mean_missed_mate
        description: "Mean per move. {{ doc('missed_mate') }}"
      - name: mean_allowed_mate
        description: "Mean per move. {{ doc('allowed_mate') }}"
      - name: mean_opening_loss
        description: "Mean per move. {{ doc('opening_loss') }}"
      - name: mean_serious_loss
        description: "Mean per move. {{ doc('serious_loss') }}"
