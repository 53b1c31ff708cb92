models:
  - name: leduc_holdem_move_features
    description: >
      One row per judged Leduc move, with the game's own features.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: raised::int + called::int + folded::int = 1
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: raised
        description: "{{ doc('raised') }}"
      - name: called
        description: "{{ doc('called') }}"
      - name: folded
        description: "{{ doc('folded') }}"
      - name: chips_added
        description: "{{ doc('chips_added') }}"
      - name: chips_committed
        description: "{{ doc('chips_committed') }}"
      - name: raised_jack
        description: "{{ doc('raised_jack') }}"
      - name: called_jack
        description: "{{ doc('called_jack') }}"
      - name: folded_jack
        description: "{{ doc('folded_jack') }}"
      - name: raised_queen
        description: "{{ doc('raised_queen') }}"
      - name: called_queen
        description: "{{ doc('called_queen') }}"
      - name: folded_queen
        description: "{{ doc('folded_queen') }}"
      - name: raised_king
        description: "{{ doc('raised_king') }}"
      - name: called_king
        description: "{{ doc('called_king') }}"
      - name: folded_king
        description: "{{ doc('folded_king') }}"
      - name: raised_pair
        description: "{{ doc('raised_pair') }}"
      - name: called_pair
        description: "{{ doc('called_pair') }}"
      - name: folded_pair
        description: "{{ doc('folded_pair') }}"
      - name: bluff_raised
        description: "{{ doc('bluff_raised') }}"
      - name: folded_best_hand
        description: "{{ doc('folded_best_hand') }}"
      - name: folded_to_raise
        description: "{{ doc('folded_to_raise') }}"
