models:
  - name: belote_move_features
    description: >
      One row per judged Belote call or card: its features. One that does not apply is null.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: points_fed >= 0 and overbid_points >= 0
      - holds: {arguments: {condition: points_lost >= 0}}
    columns:
      - name: made_bid
        description: Whether a call was a bid.
      - name: did_double
        description: Whether a call was a coinche or a surcoinche.
      - name: bid_size
        description: "What a bid promised: 80 to 160, or 250 for a capot."
      - name: overbid_points
        description: How far a bid lay above what the solver makes, or 0.
      - name: overbid
        description: Whether a bid promised more than the solver makes.
      - name: bid_strength
        description: "For a bid in a new suit: its cards, plus 2 for the jack and 1 for the nine."
      - name: passed_good_suit
        description: Whether no bid was made, by a hand whose suit has a strength of 5 or more.
      - name: points_lost
        description: The card points that a card lost against the solver, where there was a choice.
      - name: points_lost_leading
        description: The points lost by a lead.
      - name: points_lost_last
        description: The points lost by a trick's last card.
      - name: led_master
        description: Whether a lead was above every unseen card of its suit.
      - name: drew_trumps
        description: Whether a lead by the takers was a trump.
      - name: defence_led_trump
        description: Whether a lead by the defenders was a trump.
      - name: wasted_trump
        description: >
          Whether a trump that was not forced went on the partner's trick, or under a higher one.
      - name: points_fed
        description: >
          The points above the least possible that went on a trick which the other team was winning.
      - name: points_withheld
        description: The points below the most possible that the last card put on its team's trick.
      - name: took_trick
        description: Whether a card took the lead in a trick from the other team, where one could.
