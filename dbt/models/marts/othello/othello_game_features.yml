models:
  - name: othello_game_features
    description: >
      One row per seat in a game: `othello_move_features` averaged over those of its moves that
      are judged.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: mean_disc_share between 0 and 1
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: mean_took_corner
        description: "Mean per move. {{ doc('took_corner') }}"
      - name: mean_on_x_square
        description: "Mean per move. {{ doc('on_x_square') }}"
      - name: mean_on_c_square
        description: "Mean per move. {{ doc('on_c_square') }}"
      - name: mean_on_edge
        description: "Mean per move. {{ doc('on_edge') }}"
      - name: mean_n_flipped
        description: "Mean per move. {{ doc('n_flipped') }}"
      - name: mean_own_mobility
        description: "Mean per move. {{ doc('own_mobility') }}"
      - name: mean_opponent_mobility
        description: "Mean per move. {{ doc('opponent_mobility') }}"
      - name: mean_own_frontier
        description: "Mean per move. {{ doc('own_frontier') }}"
      - name: mean_opponent_frontier
        description: "Mean per move. {{ doc('opponent_frontier') }}"
      - name: mean_gave_corner
        description: "Mean per move. {{ doc('gave_corner') }}"
      - name: mean_disc_share
        description: "Mean per move. {{ doc('disc_share') }}"
      - name: mean_frontier_share
        description: "Mean per move. {{ doc('frontier_share') }}"
