models:
  - name: NAME_observation_features
    description: >
      One row per observation: `NAME_move_features` averaged over its N moves.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
    columns:
      - name: observation_id
        data_tests: [not_null]
      - name: game_id
        description: The game in which the observation starts.
