models:
  - name: baseline_scores
    description: >
      One row per cohort: how well each axis, and the two together, rank its players.
    data_tests:
      - grain: {arguments: {columns: [cohort]}}
      - holds:
          arguments:
            condition: greatest(abs(speed_rho), abs(efficiency_rho), abs(combined_rho)) <= 1
    columns:
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: n_players
        description: "{{ doc('n_players') }}"
      - name: speed_rho
        description: "{{ doc('speed_rho') }}"
      - name: efficiency_rho
        description: "{{ doc('efficiency_rho') }}"
      - name: combined_rho
        description: "{{ doc('combined_rho') }}"
