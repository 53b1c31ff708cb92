sources:
  - name: lake
    description: >
      Views of the lake's live batches, which the plugin in profiles.yml attaches.
      docs/schema.md describes the columns.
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
      - name: othello_facts
      - name: chess_facts
      - name: connect_four_facts
      - name: four_in_a_row_facts
      - name: backgammon_facts
      - name: leduc_holdem_facts
      - name: belote_facts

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
  - name: stg_othello__facts
    description: One row per judged Othello move under that judge, with Othello's own facts too.
  - name: stg_chess__facts
    description: One row per judged chess move under that judge, with chess's own facts too.
  - name: stg_connect_four__facts
    description: One row per judged Connect Four move under that judge, with its own facts too.
  - name: stg_four_in_a_row__facts
    description: One row per judged four-in-a-row move under that judge, with its own facts too.
  - name: stg_backgammon__facts
    description: One row per judged backgammon turn under that judge, with the game's own facts too.
  - name: stg_leduc_holdem__facts
    description: One row per judged Leduc bet under that judge, with the game's own facts too.
  - name: stg_belote__facts
    description: One row per judged Belote call or card under that judge, with its own facts too.
  - name: stg_regrets
    description: One row per move that a study's reference network has valued.
