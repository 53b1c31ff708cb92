models:
  - name: backgammon_move_features
    description: >
      One row per judged backgammon turn, with the game's own features.
      None uses the judge's values.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: n_blots_in_range <= n_blots
      - holds: {arguments: {condition: home_points between 0 and 6}}
    columns:
      - name: contact_blots
        description: >
          The mover's blots after the turn, or null if the sides had already passed each other.
