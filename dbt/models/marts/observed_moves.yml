models:
  - name: observed_moves
    description: >
      One row per observation and move in it. Features of a player's first N moves start here.
      Where the unit is the game, a row stands for a whole game and has no `ply`.
    data_tests:
      - grain: {arguments: {columns: [observation_id, observed_move_no]}}
    columns:
      - name: observation_id
        data_tests: [not_null]
      - name: game_id
        description: The game in which the observation starts.
      - name: move_game_id
        description: The game that the move is in, which may be later than `game_id`.
      - name: move_seat
        description: The player's seat in that game.
      - name: observed_move_no
        description: The move's place in the observation, from 1.
