models:
  - name: game_features
    description: >
      One row per seat in a game: `move_features` averaged over those of its moves that are
      judged.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: mean_is_blunder <= mean_is_mistake
