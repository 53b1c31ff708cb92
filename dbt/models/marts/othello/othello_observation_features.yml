models:
  - name: othello_observation_features
    description: >
      One row per Othello observation: `othello_move_features` averaged over its N moves.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: mean_disc_share between 0 and 1
    columns:
      - name: observation_id
        description: "{{ doc('observation_id') }}"
        data_tests: [not_null]
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: game_id
        description: "{{ doc('start_game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: n_moves
        description: "{{ doc('n_moves') }}"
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
