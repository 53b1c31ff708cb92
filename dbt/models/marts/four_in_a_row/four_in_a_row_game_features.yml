models:
  - name: four_in_a_row_game_features
    description: >
      One row per seat in a game: `four_in_a_row_move_features` averaged over those of its moves that
      are judged.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: mean_centre_distance between 0 and 4
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: mean_centre_distance
        description: "Mean per move. {{ doc('centre_distance') }}"
      - name: mean_on_outer_row
        description: "Mean per move. {{ doc('on_outer_row') }}"
      - name: mean_own_neighbours
        description: "Mean per move. {{ doc('own_neighbours') }}"
      - name: mean_opponent_neighbours
        description: "Mean per move. {{ doc('opponent_neighbours') }}"
      - name: mean_missed_win
        description: "Mean per move. {{ doc('missed_win') }}"
      - name: mean_missed_block
        description: "Mean per move. {{ doc('missed_block') }}"
      - name: mean_made_threat
        description: "Mean per move. {{ doc('made_threat') }}"
