models:
  - name: observation_features
    description: >
      One row per observation: `move_features` averaged over its N moves.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: mean_is_blunder <= mean_is_mistake
    columns:
      - name: observation_id
        data_tests: [not_null]
      - name: game_id
        description: The game in which the observation starts.
