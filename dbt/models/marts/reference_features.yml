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
      - name: game_id
        description: The game in which the observation starts.
