models:
  - name: connect_four_move_features
    description: >
      One row per judged Connect Four move, with the game's own features.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: handed_win or not (missed_block or opened_win)
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: took_win
        description: "{{ doc('took_win') }}"
      - name: missed_win
        description: "{{ doc('missed_win') }}"
      - name: missed_block
        description: "{{ doc('missed_block') }}"
      - name: handed_win
        description: "{{ doc('handed_win') }}"
      - name: opened_win
        description: "{{ doc('opened_win') }}"
      - name: made_threat
        description: "{{ doc('made_threat') }}"
      - name: made_three
        description: "{{ doc('made_three') }}"
      - name: centre_distance
        description: "{{ doc('centre_distance') }}"
