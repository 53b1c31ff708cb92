models:
  - name: backgammon_game_features
    description: >
      One row per seat in a game: `backgammon_move_features` averaged over those of its moves that
      are judged.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: mean_home_points between 0 and 6
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: mean_n_blots
        description: "Mean per move. {{ doc('n_blots') }}"
      - name: mean_n_blots_in_range
        description: "Mean per move. {{ doc('n_blots_in_range') }}"
      - name: mean_n_hits
        description: "Mean per move. {{ doc('n_hits') }}"
      - name: mean_n_entered
        description: "Mean per move. {{ doc('n_entered') }}"
      - name: mean_points_made
        description: "Mean per move. {{ doc('points_made') }}"
      - name: mean_points_broken
        description: "Mean per move. {{ doc('points_broken') }}"
      - name: mean_home_points
        description: "Mean per move. {{ doc('home_points') }}"
      - name: mean_longest_prime
        description: "Mean per move. {{ doc('longest_prime') }}"
      - name: mean_n_stacked
        description: "Mean per move. {{ doc('n_stacked') }}"
      - name: mean_moved_back_checker
        description: "Mean per move. {{ doc('moved_back_checker') }}"
      - name: mean_own_pips
        description: "Mean per move. {{ doc('own_pips') }}"
      - name: mean_contact_blots
        description: "Mean per move. {{ doc('contact_blots') }}"
