plylake:
  target: workspace
  outputs:
    workspace:
      type: duckdb
      # `plylake build` sets PLYLAKE_DATABASE, to build beside the live file.
      path: >-
        {{ env_var('PLYLAKE_DATABASE',
        env_var('PLYLAKE_HOME', '../plylake-data') ~ '/warehouse.duckdb') }}
      # Reopening would attach the lake again for each model, and might find a batch more.
      keep_open: true
      config_options:
        autoinstall_known_extensions: false
        memory_limit: "{{ env_var('PLYLAKE_MEMORY', '4GB') }}"
      plugins:
        - module: plylake.warehouse.dbt_plugin
          alias: plylake
          config:
            home: "{{ env_var('PLYLAKE_HOME', '../plylake-data') }}"
            slice_moves: "{{ env_var('PLYLAKE_SLICE_MOVES', '') }}"
