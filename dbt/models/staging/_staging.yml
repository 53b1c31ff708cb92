sources:
  - name: lake
    description: >
      Views of the lake's live batches, which the plugin in profiles.yml attaches.
      docs/reference/schema.md describes the columns.
    database: lake
    schema: main
    tables:
      - name: games
      - name: seats
      - name: moves
      - name: telemetry
      - name: ratings
      - name: players
      - name: rejects
      - name: judges
      - name: regrets
      - name: facts
      - name: policies
      - name: policy_facts

models:
  - name: stg_games
    description: One row per game played.
    data_tests:
      - grain: {arguments: {columns: [game_id]}}
  - name: stg_seats
    description: One row per seat in a game.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds: {arguments: {condition: score between 0 and 1}}
  - name: stg_moves
    description: One row per action.
    data_tests:
      - holds: {arguments: {condition: "move_no is null or move_no <= ply + 1"}}
    columns:
      - name: seat
        description: The seat. Seat 0 moves first.
      - name: is_agent
        description: Whether the player is a program.
      - name: kind
        description: The kind of action, such as `play`. A forced pass is not judged.
      - name: player_id
        description: A keyed hash of the player's name. Null when the player is unknown.
      - name: move_no
        description: The count of the player's own moves in the game, from 1.
      - name: action
        description: The number that the rules give the move.
      - name: notation
        description: The move as players write it.
      - name: think_ms
        description: The time taken, where the source gives it.
      - name: clock_ms
        description: The time left, where the source gives it.
  - name: stg_telemetry
    description: One row per number that a source supplies.
  - name: stg_ratings
    description: One row per player, method and date.
  - name: stg_players
    description: One row per source and player whose name is kept.
  - name: stg_judges
    description: One row per game, with the judge that `plylake build` last used.
  - name: stg_facts
    description: One row per judged move under that judge, with the facts that every game has.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
    columns:
      - name: game
        description: The game's name.
      - name: source
        description: The corpus or ladder that the row came from.
      - name: game_id
        description: The game played.
      - name: ply
        description: The action's place in its game, from 0, passes included.
      - name: judge
        description: The version of the judge that scored the moves. Null for a game with no rules.
      - name: position_key
        description: Equal for equal positions with the same side to move.
      - name: n_legal
        description: The number of legal moves.
      - name: had_win
        description: Whether some move won at once.
      - name: took_win
        description: Whether this one did.
      - name: could_give_win
        description: Whether some move let the opponent win at once.
      - name: gave_win
        description: Whether this one did.
      - name: best_action
        description: The judge's move. Among equals, the one played.
      - name: best_move
        description: The judge's move as players write it.
      - name: best_value
        description: The best move's value for the mover, in the unit of `loss`.
      - name: loss
        description: >
          The best move's value less the played move's, in the game's `loss_unit`. Where that is
          wins, a win is worth 1 and a loss -1.
      - name: average_loss
        description: The mean loss of all legal moves.
      - name: n_better
        description: The number of legal moves that were better.
      - name: is_exact
        description: Whether the judge searched to the end of the game.
      - name: expected_loss
        description: >
          How hard the position is: the middling policy's mean loss in it. Null if the judge values
          only the move played.
      - name: weak_likelihood
        description: >
          The chance that the judge's weak policy plays this move. Null if the judge values only the
          move played.
      - name: middle_likelihood
        description: >
          The chance that the judge's middling policy plays this move. Null if the judge values only
          the move played.
      - name: strong_likelihood
        description: >
          The chance that the judge's strong policy plays this move. Null if the judge values only
          the move played.
  - name: stg_policy_facts
    description: One row per move that a person chose, under the people's policy last adopted.
  - name: stg_regrets
    description: One row per move that a study's reference network has valued.
