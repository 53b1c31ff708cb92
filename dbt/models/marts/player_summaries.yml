models:
  - name: player_summaries
    description: One row per player in a source, from `seat_summaries`.
    data_tests:
      - grain: {arguments: {columns: [game, source, player_id]}}
    columns:
      - name: name
        description: The player's name, if this source's names were kept.
      - name: n_games
        description: The games that they played, with a result or without.
      - name: n_wins
        description: Their wins.
      - name: n_draws
        description: Their draws.
      - name: n_losses
        description: Their losses.
      - name: mean_score
        description: Their mean score, from 0 to 1.
      - name: rating
        description: Their rating in the last game in which they had one.
      - name: opponent_rating
        description: The mean over their games of the opponents' rating.
      - name: mean_loss
        description: The mean over their judged games of `mean_loss`.
      - name: first_played_at
        description: When they first played.
      - name: last_played_at
        description: When they last played.
