models:
  - name: baseline_curve
    description: >
      One row per cohort and number of games seen, scored on the players who have that many. So
      later points have fewer and more active players.
    data_tests:
      - grain: {arguments: {columns: [cohort, n_games]}}
      - holds:
          arguments:
            condition: greatest(abs(speed_rho), abs(efficiency_rho), abs(combined_rho)) <= 1
    columns:
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: n_games
        description: How many of each player's first games the axes cover.
      - name: n_players
        description: "{{ doc('n_players') }}"
      - name: speed_rho
        description: "{{ doc('speed_rho') }}"
      - name: efficiency_rho
        description: "{{ doc('efficiency_rho') }}"
      - name: combined_rho
        description: "{{ doc('combined_rho') }}"
