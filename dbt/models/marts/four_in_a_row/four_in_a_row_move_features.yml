models:
  - name: four_in_a_row_move_features
    description: >
      One row per judged four-in-a-row move, with the game's own features.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: not (missed_win and missed_block)
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: centre_distance
        description: "{{ doc('centre_distance') }}"
      - name: on_outer_row
        description: "{{ doc('on_outer_row') }}"
      - name: own_neighbours
        description: "{{ doc('own_neighbours') }}"
      - name: opponent_neighbours
        description: "{{ doc('opponent_neighbours') }}"
      - name: missed_win
        description: "{{ doc('missed_win') }}"
      - name: missed_block
        description: "{{ doc('missed_block') }}"
      - name: made_threat
        description: "{{ doc('made_threat') }}"
