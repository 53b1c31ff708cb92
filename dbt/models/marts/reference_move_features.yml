models:
  - name: reference_move_features
    description: >
      One row per move that a study's reference network has valued. The features are null where it
      finds all legal moves equal.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: regret >= 0
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: regret
        description: "{{ doc('regret') }}"
      - name: agreement
        description: "{{ doc('agreement') }}"
