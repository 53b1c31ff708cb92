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
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: n_games
        description: The games observed. Null where the source has only figures per player.
      - name: speed
        description: "{{ doc('speed') }}"
      - name: efficiency
        description: "{{ doc('efficiency') }}"
      - name: label
        description: "{{ doc('label') }}"
