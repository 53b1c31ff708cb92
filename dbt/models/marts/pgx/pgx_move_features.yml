models:
  - name: pgx_move_features
    description: >
      One row per judged move in a game from pgx that has no features of its own, with those that
      any game's rules give.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: not (took_win and missed_win)
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: n_legal
        description: "{{ doc('n_legal') }}"
      - name: took_win
        description: "{{ doc('took_win') }}"
      - name: handed_win
        description: "{{ doc('handed_win') }}"
      - name: missed_win
        description: "{{ doc('missed_win') }}"
