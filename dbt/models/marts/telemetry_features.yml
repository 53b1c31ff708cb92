models:
  - name: telemetry_features
    description: >
      One row per observation and feature, for games that have no rules: the mean of each telemetry
      column, and of think time. A figure for a whole game counts only in `observed_games`.
    data_tests:
      - grain: {arguments: {columns: [observation_id, feature]}}
    columns:
      - name: observation_id
        description: "{{ doc('observation_id') }}"
        data_tests: [not_null]
      - name: game
        description: "{{ doc('game') }}"
      - name: feature
        description: "`mean_` and the telemetry's name, or `mean_think_ms`."
      - name: feature_value
        description: The mean over the observed moves or games that have a value.
