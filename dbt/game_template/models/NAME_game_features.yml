models:
  - name: NAME_game_features
    description: >
      One row per seat in a game: `NAME_move_features` averaged over those of its moves that are
      judged.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
