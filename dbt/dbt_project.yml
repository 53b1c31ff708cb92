name: plylake
profile: plylake
require-dbt-version: ">=1.11.0"

# dbt_plylake.py puts the games' models and the workspace's own in this folder, as packages.
packages-install-path: "{{ env_var('PLYLAKE_HOME', '../plylake-data') }}/dbt_packages"

flags:
  send_anonymous_usage_stats: false
  # Otherwise dbt warns of every ref from a package to this project.
  require_ref_searches_node_package_before_root: true

vars:
  # A player's first N moves. Where a game has fewer, an observation runs on into later games.
  move_budgets: [1, 2, 3, 5, 8, 12, 16, 20, 30, 60, 120]
  # The same where a source records only whole games.
  game_budgets: [1, 2, 3, 5, 8, 12, 20]
  # Each game's spec has these three, and an entry here overrules it.
  more_move_budgets: {}  # such as {NAME: [10]}
  whole_game_budgets: {}
  games: {}  # its `thresholds`, such as {NAME: {mistake_loss: 2}}
  # For a game with no thresholds of its own. A win is worth 1, and phases start at these plies.
  other_games: {mistake_loss: 0.3, blunder_loss: 1, middle_ply: 10, end_ply: 30}
  tiers: 6
  # A rating list further than this from a game says too little about its players.
  max_rating_age_days: 2557
  # The free baseline leaves out a cohort, or a point of its curve, with fewer players than this.
  baseline_min_players: 30

on-run-end:
  - "{{ finish(results) }}"

models:
  plylake:
    staging:
      +materialized: view
    intermediate:
      +materialized: table
    marts:
      +materialized: table
