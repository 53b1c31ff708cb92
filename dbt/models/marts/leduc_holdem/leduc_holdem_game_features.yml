models:
  - name: leduc_holdem_game_features
    description: >
      One row per seat in a hand: `leduc_holdem_move_features` averaged over its judged moves.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: mean_chips_committed between 1 and 13
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: mean_raised
        description: "Mean per move. {{ doc('raised') }}"
      - name: mean_called
        description: "Mean per move. {{ doc('called') }}"
      - name: mean_folded
        description: "Mean per move. {{ doc('folded') }}"
      - name: mean_chips_added
        description: "Mean per move. {{ doc('chips_added') }}"
      - name: mean_chips_committed
        description: "Mean per move. {{ doc('chips_committed') }}"
      - name: mean_raised_jack
        description: "Mean per move. {{ doc('raised_jack') }}"
      - name: mean_called_jack
        description: "Mean per move. {{ doc('called_jack') }}"
      - name: mean_folded_jack
        description: "Mean per move. {{ doc('folded_jack') }}"
      - name: mean_raised_queen
        description: "Mean per move. {{ doc('raised_queen') }}"
      - name: mean_called_queen
        description: "Mean per move. {{ doc('called_queen') }}"
      - name: mean_folded_queen
        description: "Mean per move. {{ doc('folded_queen') }}"
      - name: mean_raised_king
        description: "Mean per move. {{ doc('raised_king') }}"
      - name: mean_called_king
        description: "Mean per move. {{ doc('called_king') }}"
      - name: mean_folded_king
        description: "Mean per move. {{ doc('folded_king') }}"
      - name: mean_raised_pair
        description: "Mean per move. {{ doc('raised_pair') }}"
      - name: mean_called_pair
        description: "Mean per move. {{ doc('called_pair') }}"
      - name: mean_folded_pair
        description: "Mean per move. {{ doc('folded_pair') }}"
      - name: mean_bluff_raised
        description: "Mean per move. {{ doc('bluff_raised') }}"
      - name: mean_folded_best_hand
        description: "Mean per move. {{ doc('folded_best_hand') }}"
      - name: mean_folded_to_raise
        description: "Mean per move. {{ doc('folded_to_raise') }}"
