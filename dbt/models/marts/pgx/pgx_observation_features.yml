models:
  - name: pgx_observation_features
    description: >
      One row per observation in such a game: `pgx_move_features` averaged over its N moves.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: mean_n_legal >= 1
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
      - name: mean_n_legal
        description: "Mean per move. {{ doc('n_legal') }}"
      - name: mean_took_win
        description: "Mean per move. {{ doc('took_win') }}"
      - name: mean_handed_win
        description: "Mean per move. {{ doc('handed_win') }}"
      - name: mean_missed_win
        description: "Mean per move. {{ doc('missed_win') }}"
