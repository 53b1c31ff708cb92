models:
  - name: tactical_density
    description: >
      One row per game, source, kind of player, tier and phase: how often a judged position is
      decided within two plies. Forced passes are left out.
    data_tests:
      - grain: {arguments: {columns: [game, source, players, tier, phase]}}
      - holds:
          arguments:
            condition: win_available_share between 0 and 1 and can_blunder_share between 0 and 1
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: is_agent
        description: "{{ doc('is_agent') }}"
      - name: tier
        description: "{{ doc('tier') }}"
      - name: phase
        description: "`opening`, `middle` or `end`, which start at the plies in dbt_project.yml."
      - name: players
        description: "`people`, `agents`, or `random` for the agents in games tagged `play=random`."
      - name: n_positions
        description: The positions counted.
      - name: win_available_share
        description: The share with a move that wins at once.
      - name: can_blunder_share
        description: >
          The share with a move that lets the opponent win at once. Null in Go, hex and shogi.
      - name: costly_share
        description: >
          The share in which a move at random would be a mistake on average. Null unless the judge
          values every move.
