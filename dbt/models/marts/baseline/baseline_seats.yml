models:
  - name: baseline_seats
    description: >
      One row per cohort, player and seat in a game that has both axes. An axis over any set of a
      player's games is the total of its sums over the total of its weights.
    data_tests:
      - grain: {arguments: {columns: [cohort, player_id, game_id, seat]}}
      - holds:
          arguments:
            condition: coalesce(speed_weight, 0) >= 0 and efficiency_weight > 0
    columns:
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: speed_sum
        description: A career's speed is the sum of these over the sum of `speed_weight`.
      - name: speed_weight
        description: Such as the seconds that the moves took. It is 1 for telemetry.
      - name: efficiency_sum
        description: The same for efficiency.
      - name: efficiency_weight
        description: Such as the moves whose loss is known. It is 1 for telemetry.
      - name: points
        description: What the label is made of in a game with no ratings. Null in others.
