name: plylake
profile: plylake
require-dbt-version: ">=1.11.0"

# The workspace's own models are linked into this folder as a package.
packages-install-path: "{{ env_var('PLYLAKE_HOME', '../plylake-data') }}/dbt_packages"

flags:
  send_anonymous_usage_stats: false

vars:
  # A player's first N moves. Past about 30, an Othello observation runs on into later games.
  move_budgets: [1, 2, 3, 5, 8, 12, 16, 20, 30, 60, 120]
  more_move_budgets:
    chess: [10]
    belote: [9]  # a call and eight cards, so never more than one deal that is played
  # The same where a source records only whole games.
  game_budgets: [1, 2, 3, 5, 8, 12, 20]
  # People are also observed over so many whole games, where games are short.
  whole_game_budgets:
    four_in_a_row: [1, 2, 3, 5, 10]
  tiers: 6
  # A rating list further than this from a game says too little about its players.
  max_rating_age_days: 2557
  # Losses are in the judge's unit (discs, centipawns, wins, points, chips), and phases start at
  # these plies.
  games:
    othello: {mistake_loss: 3, blunder_loss: 8, middle_ply: 20, end_ply: 40}
    chess: {mistake_loss: 100, blunder_loss: 300, middle_ply: 20, end_ply: 60, decided_value: 800}
    connect_four: {mistake_loss: 0.3, blunder_loss: 1, middle_ply: 10, end_ply: 24}
    four_in_a_row: {mistake_loss: 0.3, blunder_loss: 1, middle_ply: 6, end_ply: 14}
    backgammon: {mistake_loss: 0.08, blunder_loss: 0.16, middle_ply: 12, end_ply: 36}
    leduc_holdem: {mistake_loss: 0.25, blunder_loss: 1, middle_ply: 2, end_ply: 4}
    belote: {mistake_loss: 10, blunder_loss: 30, middle_ply: 18, end_ply: 30}
  # The same for a game from pgx that has no entry above.
  other_games: {middle_ply: 10, end_ply: 30}
  # The free baseline leaves out a cohort, or a point of its curve, with fewer players than this.
  baseline_min_players: 30

on-run-end:
  - "{{ record_definitions(results) }}"

models:
  plylake:
    staging:
      +materialized: view
    intermediate:
      +materialized: table
    marts:
      +materialized: table
      +persist_docs: {relation: true, columns: true}
      # `games` spares an incremental model the games of which it can have no rows.
      backgammon:
        +meta: {games: "select 'backgammon'"}
      belote:
        +meta: {games: "select 'belote'"}
      chess:
        +meta: {games: "select 'chess'"}
      connect_four:
        +meta: {games: "select 'connect_four'"}
      four_in_a_row:
        +meta: {games: "select 'four_in_a_row'"}
      leduc_holdem:
        +meta: {games: "select 'leduc_holdem'"}
      othello:
        +meta: {games: "select 'othello'"}
