models:
  - name: int_move_budgets
    description: >
      One row per unit and N. The units `move of GAME` and `whole GAME` are for that game alone.
      `plylake estimate` supplies its own rows in place of these.
  - name: int_feature_telemetry
    description: One row per telemetry figure that may go into a feature.
  - name: int_units
    description: >
      One row per game that has no rules but has something to read, with what N counts in it: the
      finest of `move` and `game` that all its sources record. `plylake estimate` supplies the
      model's own row.
    data_tests:
      - grain: {arguments: {columns: [game]}}
  - name: int_careers
    description: >
      One row per known player in a seat, with how many steps (moves, or games) they had taken in
      the source before it.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat, player_id]}}
  - name: int_logged_steps
    description: One row per move, or per seat where the unit is the game, in games with no rules.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat, ply]}}
  - name: int_steps
    description: One row per step that can be observed, whether judged or only logged.
  - name: int_step_telemetry
    description: >
      One row per seat or move and name, think time included. Where the unit is the game, a seat's
      moves are averaged. A figure for a whole game is given to each of its seats.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat, ply, name]}}
  - name: int_agent_labels
    description: One row per ladder agent and method, with its latest rating.
    data_tests:
      - grain: {arguments: {columns: [game, source, player_id, method]}}
  - name: int_judged_moves
    description: >
      One row per judged move. `career_move_no` counts the player's moves across all their games
      in the source. The position's raw value is left out, since no feature may use it.
      `is_decided` says only whether it reaches the game's `decided_value`.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds: {arguments: {condition: loss >= 0 and n_better < n_legal}}
  - name: int_observations
    description: >
      One row per player, starting game and N, where all N steps can be observed. It has no labels,
      so features can be built on it.

unit_tests:
  - name: an_observation_runs_on_into_the_next_game_but_not_over_unjudged_moves
    model: int_observations
    given:
      - input: ref('int_move_budgets')
        rows:
          - {unit: move, n_moves: 1}
          - {unit: move, n_moves: 3}
          - {unit: move, n_moves: 4}
          - {unit: game, n_moves: 2}
      - input: ref('int_steps')
        rows:
          - {unit: move, player_id: 7, game_id: 1, move_no: 1, career_move_no: 1}
          - {unit: move, player_id: 7, game_id: 1, move_no: 2, career_move_no: 2}
          - {unit: move, player_id: 7, game_id: 2, move_no: 1, career_move_no: 3}
          - {unit: move, player_id: 7, game_id: 3, move_no: 1, career_move_no: 9}
    expect:
      rows:
        - {game_id: 1, n_moves: 1}
        - {game_id: 1, n_moves: 3}
        - {game_id: 2, n_moves: 1}
        - {game_id: 3, n_moves: 1}
