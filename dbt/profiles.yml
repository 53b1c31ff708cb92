plylake:
  target: workspace
  outputs:
    workspace:
      type: duckdb
      # `plylake build` sets PLYLAKE_DATABASE, to build beside the live file.
      path: >-
        {{ env_var('PLYLAKE_DATABASE',
        env_var('PLYLAKE_HOME', '../plylake-data') ~ '/warehouse.duckdb') }}
      keep_open: false
      config_options:
        autoinstall_known_extensions: false
      plugins:
        - module: plylake.warehouse.dbt_plugin
          config:
            home: "{{ env_var('PLYLAKE_HOME', '../plylake-data') }}"
