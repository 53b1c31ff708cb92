models:
  - name: game_features
    description: >
      One row per seat in a game: `move_features` averaged over those of its moves that are
      judged.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: mean_is_blunder <= mean_is_mistake
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: mean_loss
        description: "Mean per move. {{ doc('loss') }}"
      - name: mean_log_loss
        description: "Mean per move. {{ doc('log_loss') }}"
      - name: mean_relative_loss
        description: "Mean per move. {{ doc('relative_loss') }}"
      - name: mean_better_share
        description: "Mean per move. {{ doc('better_share') }}"
      - name: mean_is_best
        description: "Mean per move. {{ doc('is_best') }}"
      - name: mean_is_below_average
        description: "Mean per move. {{ doc('is_below_average') }}"
      - name: mean_is_mistake
        description: "Mean per move. {{ doc('is_mistake') }}"
      - name: mean_is_blunder
        description: "Mean per move. {{ doc('is_blunder') }}"
      - name: mean_capped_loss
        description: "Mean per move. {{ doc('capped_loss') }}"
      - name: mean_excess_loss
        description: "Mean per move. {{ doc('excess_loss') }}"
      - name: mean_weak_log_likelihood
        description: "Mean per move. {{ doc('weak_log_likelihood') }}"
      - name: mean_middle_log_likelihood
        description: "Mean per move. {{ doc('middle_log_likelihood') }}"
      - name: mean_strong_log_likelihood
        description: "Mean per move. {{ doc('strong_log_likelihood') }}"
      - name: mean_log_think_time
        description: "Mean per move. {{ doc('log_think_time') }}"
