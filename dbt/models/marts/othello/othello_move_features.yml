models:
  - name: othello_move_features
    description: >
      One row per judged Othello move, with the game's own features. None uses the judge's values.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: n_flipped >= 1 and not (on_x_square and on_edge)
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: took_corner
        description: "{{ doc('took_corner') }}"
      - name: on_x_square
        description: "{{ doc('on_x_square') }}"
      - name: on_c_square
        description: "{{ doc('on_c_square') }}"
      - name: on_edge
        description: "{{ doc('on_edge') }}"
      - name: n_flipped
        description: "{{ doc('n_flipped') }}"
      - name: own_mobility
        description: "{{ doc('own_mobility') }}"
      - name: opponent_mobility
        description: "{{ doc('opponent_mobility') }}"
      - name: own_frontier
        description: "{{ doc('own_frontier') }}"
      - name: opponent_frontier
        description: "{{ doc('opponent_frontier') }}"
      - name: gave_corner
        description: "{{ doc('gave_corner') }}"
      - name: disc_share
        description: "{{ doc('disc_share') }}"
      - name: frontier_share
        description: "{{ doc('frontier_share') }}"
