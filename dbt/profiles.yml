plylake:
  target: workspace
  outputs:
    workspace:
      type: duckdb
      # The plugin fills this database from the marts' Parquet files, and writes them at the end.
      path: ":memory:"
      database: warehouse
      attach: [{path: ":memory:", alias: warehouse}]
      config_options:
        autoinstall_known_extensions: false
      plugins:
        - module: plylake.warehouse.dbt_plugin
          alias: plylake
