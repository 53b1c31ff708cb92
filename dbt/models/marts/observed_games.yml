models:
  - name: observed_games
    description: >
      One row per observation and seat that it covers to the end. Where the unit is the move, those
      are the games that it has run on past. Features from a whole game's figures start here.
    data_tests:
      - grain: {arguments: {columns: [observation_id, move_game_id, move_seat]}}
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
        description: The game that is covered, which may be later than `game_id`.
      - name: move_seat
        description: The player's seat in that game.
