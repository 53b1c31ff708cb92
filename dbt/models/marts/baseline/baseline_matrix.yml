models:
  - name: baseline_matrix
    description: >
      One row per pair of cohorts: least squares on the axes' ranks in one, scored on the other.
      Each player is scored by a fit that leaves them out, so the diagonal is held out too.
    data_tests:
      - grain: {arguments: {columns: [fitted_on, scored_on]}}
      - holds:
          arguments:
            condition: abs(rho) <= 1
    columns:
      - name: fitted_on
        description: The cohort that the weights come from.
      - name: scored_on
        description: The cohort that they rank.
      - name: n_players
        description: The players in `scored_on`.
      - name: speed_weight
        description: The weight of speed's rank, averaged over those fits.
      - name: efficiency_weight
        description: The weight of efficiency's rank, averaged over those fits.
      - name: rho
        description: Spearman's ρ between the weighted ranks and the label, with ties averaged.
