models:
  - name: tiers
    description: >
      One row per ladder agent, with its Elo from the newest fit and its tier.
    data_tests:
      - grain: {arguments: {columns: [game, source, player_id]}}
      - holds:
          arguments:
            condition: rating between low and high
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: name
        description: The agent's name.
      - name: family
        description: The flaw that the agent may have a lot of.
      - name: dials
        description: The agent's settings.
      - name: rating
        description: Bradley-Terry Elo. The ladder's mean is 1500.
        data_tests: [not_null]
      - name: low
        description: The lower end of the 90% interval.
      - name: high
        description: The upper end of the 90% interval.
      - name: n_games
        description: The games that the rating rests on.
      - name: tier
        description: "{{ doc('tier') }}"
