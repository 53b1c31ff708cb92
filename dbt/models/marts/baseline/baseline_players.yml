models:
  - name: baseline_players
    description: >
      One row per cohort and player, with the axes over all their observed games, or as a list
      states them. Cohorts under `baseline_min_players` are left out.
    data_tests:
      - grain: {arguments: {columns: [cohort, player_id]}}
      - holds:
          arguments:
            condition: efficiency is not null and label is not null
    columns:
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: n_games
        description: The games observed. Null where the source has only metrics per player.
      - name: speed
        description: "{{ doc('speed') }}"
      - name: efficiency
        description: "{{ doc('efficiency') }}"
      - name: label
        description: "{{ doc('label') }}"
