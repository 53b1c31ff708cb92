models:
  - name: observed_games
    description: >
      One row per observation and seat that it covers to the end. Where the unit is the move, those
      are the games that it has run on past. Features from a whole game's metrics start here.
    data_tests:
      - grain: {arguments: {columns: [observation_id, move_game_id, move_seat]}}
    columns:
      - name: observation_id
        data_tests: [not_null]
      - name: game_id
        description: The game in which the observation starts.
      - name: move_game_id
        description: The game that is covered, which may be later than `game_id`.
      - name: move_seat
        description: The player's seat in that game.
