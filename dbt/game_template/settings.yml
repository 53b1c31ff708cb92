# plylake.warehouse.dbt_packages makes a package of this folder and a game's own dbt/, and this is
# its project file. A file of the game's replaces the one here that has its name.
models:
  +materialized: table
  # `games` spares an incremental model the games of which it can have no rows.
  +meta: {games: "select unnest(GAMES)"}
