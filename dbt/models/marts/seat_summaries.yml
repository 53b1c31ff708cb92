models:
  - name: seat_summaries
    description: One row per seat in a game, with who played whom, how it ended and how well they played.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
    columns:
      - name: game_id
        description: The game.
      - name: name
        description: The player's name, if this source's names were kept.
      - name: rating
        description: The player's rating, from `seat_ratings`.
      - name: opponent_id
        description: The opponent's `player_id`, where there is just one opponent.
      - name: opponent_name
        description: Their name, if it was kept.
      - name: opponent_rating
        description: The mean rating of the rated players on the other sides.
      - name: result
        description: "`win`, `draw` or `loss`: the seat's score against the best on another side."
      - name: score
        description: The result, from 0 to 1.
      - name: payoff
        description: The raw result, such as the margin in discs.
      - name: speed
        description: The game's tag `speed`, such as blitz.
      - name: mode
        description: The game's tag `mode`.
      - name: opening
        description: The game's tag `opening`, else its first four moves.
      - name: mean_loss
        description: The mean loss of the seat's judged moves that could lose anything.
