models:
  - name: telemetry_features
    description: >
      One row per observation and feature, for games that have no rules: the mean of each telemetry
      column, and of think time. A metric for a whole game counts only in `observed_games`.
    data_tests:
      - grain: {arguments: {columns: [observation_id, feature]}}
    columns:
      - name: feature
        description: "`mean_` and the telemetry's name, or `mean_think_ms`."
      - name: feature_value
        description: The mean over the observed moves or games that have a value.
