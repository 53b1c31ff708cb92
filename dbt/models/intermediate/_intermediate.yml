models:
  - name: int_move_budgets
    description: One row per N. `plylake estimate` supplies its own rows in place of these.
  - name: int_judged_moves
    description: >
      One row per judged move. `career_move_no` counts the player's moves across all their games
      in the source. The position's raw value is left out, since no feature may use it.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds: {arguments: {condition: loss >= 0 and n_better < n_legal}}
  - name: int_observations
    description: >
      One row per player, starting game and N, where all N moves are judged. It has no labels, so
      features can be built on it.

unit_tests:
  - name: an_observation_runs_on_into_the_next_game_but_not_over_unjudged_moves
    model: int_observations
    given:
      - input: ref('int_move_budgets')
        rows: [{n_moves: 1}, {n_moves: 3}, {n_moves: 4}]
      - input: ref('int_judged_moves')
        rows:
          - {player_id: 7, game_id: 1, move_no: 1, career_move_no: 1}
          - {player_id: 7, game_id: 1, move_no: 2, career_move_no: 2}
          - {player_id: 7, game_id: 2, move_no: 1, career_move_no: 3}
          - {player_id: 7, game_id: 3, move_no: 1, career_move_no: 9}
    expect:
      rows:
        - {game_id: 1, n_moves: 1}
        - {game_id: 1, n_moves: 3}
        - {game_id: 2, n_moves: 1}
        - {game_id: 3, n_moves: 1}
