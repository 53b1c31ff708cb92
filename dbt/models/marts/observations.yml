models:
  - name: observations
    description: >
      One row per player, starting game and N, with its labels. It covers the player's own next N
      moves, running on into their later games, and exists only where all N are judged. A game
      with no rules needs no judge, and its N may count whole games.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: tier is null or rating is not null
    columns:
      - name: observation_id
        description: Identifies a player, a starting game and N.
        data_tests: [not_null]
      - name: game_id
        description: The game in which the observation starts.
      - name: n_moves
        description: >
          N: how many of the player's own moves are observed, or of their games where the logs have
          no more.
      - name: n_whole_games
        description: >
          Set where the observation is of so many whole games by a person, and N is what they come
          to.
      - name: unit
        description: What N counts, `move` or `game`.
      - name: played_at
        description: When the game was played, in UTC. Null for a ladder's games.
      - name: source_order
        description: The game's place in its source. It orders games that have the same date.
      - name: rating
        description: >
          The player's rating at the time of the game, on its source's scale. Null when unrated.
      - name: tier
        description: >
          A ladder agent's sixth of its ladder by its rating, from 1 (weakest) to 6. Null for
          others.
