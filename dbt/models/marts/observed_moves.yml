models:
  - name: observed_moves
    description: >
      One row per observation and move in it. Features of a player's first N moves start here.
      Where the unit is the game, a row stands for a whole game and has no `ply`.
    data_tests:
      - grain: {arguments: {columns: [observation_id, observed_move_no]}}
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
      - name: move_game_id
        description: The game that the move is in, which may be later than `game_id`.
      - name: move_seat
        description: The player's seat in that game.
      - name: ply
        description: "{{ doc('ply') }}"
      - name: observed_move_no
        description: The move's place in the observation, from 1.
