models:
  - name: move_features
    description: >
      One row per judged move, with the features that every game has. They are null where all
      legal moves were worth the same, where the game is decided, and where the loss is unknown.
      Those that compare a move with all the others are null if the judge values only the move played.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: loss >= 0 and better_share between 0 and 1
    columns:
      - name: log_loss
        description: ln(1 + loss), which keeps one blunder from outweighing many good moves.
      - name: relative_loss
        description: >
          Loss over 1 + the mean loss of all legal moves, so that sharp positions count no more than
          quiet ones.
      - name: better_share
        description: The share of the other legal moves that were better.
      - name: is_best
        description: Whether no move was better.
      - name: is_below_average
        description: Whether the move was worse than the mean of the legal moves.
      - name: is_mistake
        description: Whether the loss reached the game's `mistake_loss`.
      - name: is_blunder
        description: Whether the loss reached the game's `blunder_loss`.
      - name: capped_loss
        description: The loss, up to the game's `blunder_loss`.
      - name: excess_loss
        description: >
          `capped_loss` less `expected_loss`, so that an error counts for less in a hard position.
      - name: weak_log_likelihood
        description: The logarithm of `weak_likelihood`.
      - name: middle_log_likelihood
        description: The logarithm of `middle_likelihood`.
      - name: strong_log_likelihood
        description: The logarithm of `strong_likelihood`.
      - name: log_think_time
        description: ln(1 + the seconds taken), where the source gives them. Agents have none.

unit_tests:
  - name: a_move_that_could_lose_nothing_is_not_counted_as_a_best_move
    model: move_features
    overrides:
      vars:
        games: {searched: {mistake_loss: 3}, stated: {mistake_loss: 100}}
    given:
      - input: ref('int_judged_moves')
        rows:
          - {game: searched, ply: 0, n_legal: 4, n_better: 0, loss: 0, average_loss: 0}
          - {game: searched, ply: 1, n_legal: 3, n_better: 0, loss: 0, average_loss: 2}
          - {game: searched, ply: 2, n_legal: 5, n_better: 3, loss: 4, average_loss: 3}
          - {game: stated, ply: 3, n_legal: 20, loss: 150}
          - {game: stated, ply: 4, n_legal: 1, loss: 0}
          - {game: stated, ply: 5, n_legal: 20}
          - {game: stated, ply: 6, n_legal: 20, loss: 0, is_decided: true}
    expect:
      rows:
        - {ply: 0, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
        - {ply: 1, is_best: true, is_mistake: false, better_share: 0, relative_loss: 0}
        - {ply: 2, is_best: false, is_mistake: true, better_share: 0.75, relative_loss: 1}
        - {ply: 3, is_best: false, is_mistake: true, better_share: null, relative_loss: null}
        - {ply: 4, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
        - {ply: 5, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
        - {ply: 6, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
