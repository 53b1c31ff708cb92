models:
  - name: othello_move_features
    description: >
      One row per judged Othello move, with the game's own features. None uses the judge's values.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: n_flipped >= 1 and not (on_x_square and on_edge)
      - holds: {arguments: {condition: disc_share between 0 and 1}}
    columns:
      - name: gave_corner
        description: >
          Whether the move let the opponent play in a corner that they could not play in before.
      - name: disc_share
        description: The mover's share of the discs after the move.
      - name: frontier_share
        description: The mover's share of the frontier discs after the move.
