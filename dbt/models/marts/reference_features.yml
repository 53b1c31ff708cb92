models:
  - name: reference_features
    description: >
      One row per observation in a study: `reference_move_features` averaged over its N moves. It is
      not tagged `features`, since `estimate` has no reference network.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: mean_agreement between 0 and 1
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
      - name: mean_regret
        description: "Mean per move. {{ doc('regret') }}"
      - name: mean_agreement
        description: "Mean per move. {{ doc('agreement') }}"
