models:
  - name: int_horizons
    description: >
      One row per unit and N. The units `move of GAME` and `whole GAME` are for that game alone.
  - name: int_movers
    description: One row per seat and player in it, with how many moves they made.
  - name: int_telemetry_names
    description: One row per game played and name of a metric in it.
  - name: int_barred_telemetry
    description: One row per game and name of a metric that may go into no feature.
  - name: int_feature_telemetry
    description: One row per telemetry metric that may go into a feature.
  - name: int_units
    description: >
      One row per game that has no rules but has something to read, with what N counts in it: the
      finest of `move` and `game` that all its sources record. `plylake estimate` supplies the
      model's own row.
    data_tests:
      - grain: {arguments: {columns: [game]}}
  - name: int_appearances
    description: One row per known player in a seat, with how many steps they took in it.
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
  - name: int_career_steps
    description: >
      One row per such step by a known player. `career_move_no` counts their steps across all their
      games in the source.
  - name: int_seen_steps
    description: >
      One row per known player in a seat, with how many of their first steps can be observed.
  - name: int_starts
    description: >
      One row per seat at which observations can start, with the longest horizon that lies ahead
      unbroken, and one more for each number of whole games that does.
  - name: int_density
    description: One row per game played, phase and kind of player, with its tactical positions.
  - name: int_step_telemetry
    description: >
      One row per seat or move and name, think time included. Where the unit is the game, a seat's
      moves are averaged. A metric for a whole game is given to each of its seats.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat, ply, name]}}
  - name: int_agent_labels
    description: One row per ladder agent and method, with its latest rating.
    data_tests:
      - grain: {arguments: {columns: [game, source, player_id, method]}}
  - name: int_judged_moves
    description: >
      One row per judged move. The position's raw value is left out, since no feature may use it.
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
    model: int_starts
    given:
      - input: ref('int_horizons')
        rows:
          - {unit: move, n_moves: 1}
          - {unit: move, n_moves: 3}
          - {unit: move, n_moves: 4}
          - {unit: move, n_moves: 20}
      - input: ref('int_careers')
        rows:
          - {player_id: 7, game_id: 1, seat: 0, n_earlier_steps: 0, n_steps: 2}
          - {player_id: 7, game_id: 2, seat: 0, n_earlier_steps: 2, n_steps: 6}
          - {player_id: 7, game_id: 3, seat: 0, n_earlier_steps: 8, n_steps: 30}
      - input: ref('int_seen_steps')
        rows:
          - {player_id: 7, game_id: 1, seat: 0, n_seen: 2}
          - {player_id: 7, game_id: 2, seat: 0, n_seen: 1}
          - {player_id: 7, game_id: 3, seat: 0, n_seen: 30}
    expect:
      rows:
        - {game_id: 1, n_ahead: 3}
        - {game_id: 2, n_ahead: 1}
        - {game_id: 3, n_ahead: 20}
