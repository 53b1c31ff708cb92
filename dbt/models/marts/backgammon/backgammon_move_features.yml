models:
  - name: backgammon_move_features
    description: >
      One row per judged backgammon turn, with the game's own features.
      None uses the judge's values.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: n_blots_in_range <= n_blots
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: n_blots
        description: "{{ doc('n_blots') }}"
      - name: n_blots_in_range
        description: "{{ doc('n_blots_in_range') }}"
      - name: n_hits
        description: "{{ doc('n_hits') }}"
      - name: n_entered
        description: "{{ doc('n_entered') }}"
      - name: points_made
        description: "{{ doc('points_made') }}"
      - name: points_broken
        description: "{{ doc('points_broken') }}"
      - name: home_points
        description: "{{ doc('home_points') }}"
      - name: longest_prime
        description: "{{ doc('longest_prime') }}"
      - name: n_stacked
        description: "{{ doc('n_stacked') }}"
      - name: moved_back_checker
        description: "{{ doc('moved_back_checker') }}"
      - name: own_pips
        description: "{{ doc('own_pips') }}"
      - name: contact_blots
        description: "{{ doc('contact_blots') }}"
