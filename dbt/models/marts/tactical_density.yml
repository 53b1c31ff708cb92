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
      - name: phase
        description: "`opening`, `middle` or `end`, which start at the game's `middle_ply` and `end_ply`."
      - name: players
        description: "`people`, `agents`, or `random` for the agents in games tagged `play=random`."
      - name: n_positions
        description: The positions counted.
      - name: win_available_share
        description: The share with a move that wins at once.
      - name: can_blunder_share
        description: >
          The share with a move that lets the opponent win at once. Null where the rules cannot
          tell that quickly.
      - name: costly_share
        description: >
          The share in which a move at random would be a mistake on average. Null unless the judge
          values every move.
