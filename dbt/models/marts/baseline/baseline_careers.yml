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
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: n_games
        description: How many of the player's first games in the cohort the axes cover.
      - name: speed
        description: "{{ doc('speed') }}"
      - name: efficiency
        description: "{{ doc('efficiency') }}"
      - name: label
        description: "{{ doc('label') }}"
