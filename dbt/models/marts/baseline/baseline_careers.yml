models:
  - name: baseline_careers
    description: >
      One row per cohort, player and number of games seen, with the axes over those first games. It
      has cohorts of every size.
    data_tests:
      - grain: {arguments: {columns: [cohort, player_id, n_games]}}
      - holds:
          arguments:
            condition: label is not null
    columns:
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: n_games
        description: How many of the player's first games in the cohort the axes cover.
      - name: speed
        description: "{{ doc('speed') }}"
      - name: efficiency
        description: "{{ doc('efficiency') }}"
      - name: label
        description: "{{ doc('label') }}"
