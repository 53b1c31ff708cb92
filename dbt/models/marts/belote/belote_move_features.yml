models:
  - name: belote_move_features
    description: >
      One row per judged Belote call or card: its features. One that does not apply is null.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: points_fed >= 0 and overbid_points >= 0
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: ply
        description: "{{ doc('ply') }}"
      - name: made_bid
        description: "{{ doc('made_bid') }}"
      - name: did_double
        description: "{{ doc('did_double') }}"
      - name: bid_size
        description: "{{ doc('bid_size') }}"
      - name: overbid_points
        description: "{{ doc('overbid_points') }}"
      - name: overbid
        description: "{{ doc('overbid') }}"
      - name: bid_strength
        description: "{{ doc('bid_strength') }}"
      - name: passed_good_suit
        description: "{{ doc('passed_good_suit') }}"
      - name: points_lost
        description: "{{ doc('points_lost') }}"
      - name: points_lost_leading
        description: "{{ doc('points_lost_leading') }}"
      - name: points_lost_last
        description: "{{ doc('points_lost_last') }}"
      - name: led_master
        description: "{{ doc('led_master') }}"
      - name: drew_trumps
        description: "{{ doc('drew_trumps') }}"
      - name: defence_led_trump
        description: "{{ doc('defence_led_trump') }}"
      - name: wasted_trump
        description: "{{ doc('wasted_trump') }}"
      - name: points_fed
        description: "{{ doc('points_fed') }}"
      - name: points_withheld
        description: "{{ doc('points_withheld') }}"
      - name: took_trick
        description: "{{ doc('took_trick') }}"
