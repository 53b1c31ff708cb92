models:
  - name: tiers
    description: >
      One row per ladder agent, with its rating and its tier. The rating is the latest one supplied
      if at least half of the ladder has one, else its Elo from the newest fit.
    data_tests:
      - grain: {arguments: {columns: [game, source, player_id]}}
      - holds:
          arguments:
            condition: rating between low and high
    columns:
      - name: name
        description: The agent's name.
      - name: family
        description: The flaw that the agent may have a lot of, or the family that a mapping gives.
      - name: dials
        description: The agent's settings.
      - name: rating
        description: As supplied, or Bradley-Terry Elo with a mean of 1500 over the ladder.
      - name: low
        description: The lower end of the 90% interval.
      - name: high
        description: The upper end of the 90% interval.
      - name: n_games
        description: The games that the rating rests on.
      - name: rating_method
        description: "`bradley_terry` for a fit to results, else the supplied rating's method."
      - name: rating_as_of
        description: The rating's date.
