models:
  - name: connect_four_observation_features
    description: >
      One row per Connect Four observation: `connect_four_move_features` averaged over its N moves.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: mean_centre_distance between 0 and 3
    columns:
      - name: observation_id
        description: "{{ doc('observation_id') }}"
        data_tests: [not_null]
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
      - name: mean_took_win
        description: "Mean per move. {{ doc('took_win') }}"
      - name: mean_missed_win
        description: "Mean per move. {{ doc('missed_win') }}"
      - name: mean_missed_block
        description: "Mean per move. {{ doc('missed_block') }}"
      - name: mean_handed_win
        description: "Mean per move. {{ doc('handed_win') }}"
      - name: mean_opened_win
        description: "Mean per move. {{ doc('opened_win') }}"
      - name: mean_made_threat
        description: "Mean per move. {{ doc('made_threat') }}"
      - name: mean_made_three
        description: "Mean per move. {{ doc('made_three') }}"
      - name: mean_centre_distance
        description: "Mean per move. {{ doc('centre_distance') }}"
