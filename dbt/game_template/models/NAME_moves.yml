models:
  - name: NAME_moves
    description: >
      One row per judged move, with all its facts and the mover's rating, so that common questions
      need no join.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
