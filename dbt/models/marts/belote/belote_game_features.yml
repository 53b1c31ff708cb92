models:
  - name: belote_game_features
    description: >
      One row per seat in a deal: `belote_move_features` averaged over its judged moves.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: mean_points_lost >= 0
    columns:
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: game_id
        description: "{{ doc('game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: mean_made_bid
        description: "Mean per move. {{ doc('made_bid') }}"
      - name: mean_did_double
        description: "Mean per move. {{ doc('did_double') }}"
      - name: mean_bid_size
        description: "Mean per move. {{ doc('bid_size') }}"
      - name: mean_overbid_points
        description: "Mean per move. {{ doc('overbid_points') }}"
      - name: mean_overbid
        description: "Mean per move. {{ doc('overbid') }}"
      - name: mean_bid_strength
        description: "Mean per move. {{ doc('bid_strength') }}"
      - name: mean_passed_good_suit
        description: "Mean per move. {{ doc('passed_good_suit') }}"
      - name: mean_points_lost
        description: "Mean per move. {{ doc('points_lost') }}"
      - name: mean_points_lost_leading
        description: "Mean per move. {{ doc('points_lost_leading') }}"
      - name: mean_points_lost_last
        description: "Mean per move. {{ doc('points_lost_last') }}"
      - name: mean_led_master
        description: "Mean per move. {{ doc('led_master') }}"
      - name: mean_drew_trumps
        description: "Mean per move. {{ doc('drew_trumps') }}"
      - name: mean_defence_led_trump
        description: "Mean per move. {{ doc('defence_led_trump') }}"
      - name: mean_wasted_trump
        description: "Mean per move. {{ doc('wasted_trump') }}"
      - name: mean_points_fed
        description: "Mean per move. {{ doc('points_fed') }}"
      - name: mean_points_withheld
        description: "Mean per move. {{ doc('points_withheld') }}"
      - name: mean_took_trick
        description: "Mean per move. {{ doc('took_trick') }}"
