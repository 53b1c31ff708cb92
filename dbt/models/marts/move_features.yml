models:
  - name: move_features
    description: >
      One row per judged move, with the features that every game has. They are null where all
      legal moves were worth the same, where the game is decided, and where the loss is unknown.
      Those that compare a move with all the others are null in chess.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: loss >= 0 and better_share between 0 and 1
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: loss
        description: "{{ doc('loss') }}"
      - name: log_loss
        description: "{{ doc('log_loss') }}"
      - name: relative_loss
        description: "{{ doc('relative_loss') }}"
      - name: better_share
        description: "{{ doc('better_share') }}"
      - name: is_best
        description: "{{ doc('is_best') }}"
      - name: is_below_average
        description: "{{ doc('is_below_average') }}"
      - name: is_mistake
        description: "{{ doc('is_mistake') }}"
      - name: is_blunder
        description: "{{ doc('is_blunder') }}"
      - name: capped_loss
        description: "{{ doc('capped_loss') }}"
      - name: excess_loss
        description: "{{ doc('excess_loss') }}"
      - name: weak_log_likelihood
        description: "{{ doc('weak_log_likelihood') }}"
      - name: middle_log_likelihood
        description: "{{ doc('middle_log_likelihood') }}"
      - name: strong_log_likelihood
        description: "{{ doc('strong_log_likelihood') }}"
      - name: log_think_time
        description: "{{ doc('log_think_time') }}"

unit_tests:
  - name: a_move_that_could_lose_nothing_is_not_counted_as_a_best_move
    model: move_features
    given:
      - input: ref('int_judged_moves')
        rows:
          - {game: othello, ply: 0, n_legal: 4, n_better: 0, loss: 0, average_loss: 0}
          - {game: othello, ply: 1, n_legal: 3, n_better: 0, loss: 0, average_loss: 2}
          - {game: othello, ply: 2, n_legal: 5, n_better: 3, loss: 4, average_loss: 3}
          - {game: chess, ply: 3, n_legal: 20, loss: 150}
          - {game: chess, ply: 4, n_legal: 1, loss: 0}
          - {game: chess, ply: 5, n_legal: 20}
          - {game: chess, ply: 6, n_legal: 20, loss: 0, is_decided: true}
    expect:
      rows:
        - {ply: 0, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
        - {ply: 1, is_best: true, is_mistake: false, better_share: 0, relative_loss: 0}
        - {ply: 2, is_best: false, is_mistake: true, better_share: 0.75, relative_loss: 1}
        - {ply: 3, is_best: false, is_mistake: true, better_share: null, relative_loss: null}
        - {ply: 4, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
        - {ply: 5, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
        - {ply: 6, is_best: null, is_mistake: null, better_share: null, relative_loss: null}
