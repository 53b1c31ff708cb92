models:
  - name: baseline_seats
    description: >
      One row per cohort, player and seat in a game that has both axes. An axis over any set of a
      player's games is the total of its sums over the total of its weights.
    data_tests:
      - grain: {arguments: {columns: [cohort, player_id, game_id, seat]}}
      - holds:
          arguments:
            condition: coalesce(speed_weight, 0) >= 0 and efficiency_weight > 0
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: cohort
        description: "{{ doc('cohort') }}"
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: played_at
        description: "{{ doc('played_at') }}"
      - name: source_order
        description: "{{ doc('source_order') }}"
      - name: speed_sum
        description: In chess, 60 × the timed moves. Elsewhere, the game's speed.
      - name: speed_weight
        description: In chess, the seconds that those moves took. Elsewhere, 1.
      - name: efficiency_sum
        description: In chess, minus the centipawns lost. Elsewhere, the game's efficiency.
      - name: efficiency_weight
        description: In chess, the moves whose loss is known. Elsewhere, 1.
      - name: rating
        description: "{{ doc('rating') }}"
      - name: points
        description: NetHack's score, which its label is made of. Null in other games.
