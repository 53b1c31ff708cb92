models:
  - name: policy_observation_features
    description: "One row per observation of a person: `policy_move_features` over its N moves."
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
    columns:
      - name: game_id
        description: The game in which the observation starts.
