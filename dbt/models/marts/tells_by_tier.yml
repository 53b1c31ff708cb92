models:
  - name: tells_by_tier
    description: >
      One row per ladder, N, feature and tier: how the tiers differ in what they do.
    data_tests:
      - grain: {arguments: {columns: [game, source, n_moves, feature, tier]}}
    columns:
      - name: feature
        description: A column of a mart of features per observation, or a telemetry feature.
      - name: n_observations
        description: The observations in which the feature has a value.
      - name: mean_value
        description: The feature's mean over them.
      - name: deviation
        description: Its standard deviation over them.
