models:
  - name: belote_moves
    description: >
      One row per judged Belote call or card, with all its facts and the mover's rating.
    data_tests:
      - grain: {arguments: {columns: [game_id, ply]}}
      - holds:
          arguments:
            condition: (loss = 0) = (action = best_action)
    columns:
      - name: kind
        description: "`bid`, `pass` or `play`."
      - name: action
        description: A card from 0 to 31, or a call from 32.
      - name: notation
        description: Such as `JS`, `80H`, `pass` or `coinche`.
      - name: position_key
        description: Equal for the same hand, calls and cards played.
      - name: had_win
        description: Whether some move won the deal at once.
      - name: best_move
        description: >
          The judge's card as players write it. A call is not judged, and stands for itself.
      - name: best_value
        description: >
          The team's card points with best play, or -90 against a capot. Null for a call, as the
          losses are.
      - name: is_exact
        description: True for a card. Calls are not valued.
      - name: trick_no
        description: The trick, from 1, or 0 for a call.
      - name: is_taking
        description: Whether the mover's team had the highest bid.
      - name: bid_value
        description: What a bid promised, else 0.
      - name: doubled
        description: Whether it was a coinche or a surcoinche.
      - name: partner_bid_suit
        description: >
          For a call: whether the partner had bid its suit. That of a pass is the hand's best.
      - name: suit_length
        description: "For a call: the mover's cards in its suit."
      - name: suit_honours
        description: "For a call: 2 for the jack of its suit, plus 1 for the nine."
      - name: n_aces
        description: "For a call: the mover's aces."
      - name: place_in_trick
        description: "For a card: from 1 to 4."
      - name: card_points
        description: What the card counts.
      - name: least_points
        description: The least that a legal card counts.
      - name: most_points
        description: The most that a legal card counts.
      - name: is_trump
        description: Whether the card is a trump.
      - name: is_master
        description: Whether it is above every unseen card of its suit.
      - name: had_plain_choice
        description: Whether some legal card was no trump.
      - name: partner_was_winning
        description: Whether the partner's card was winning the trick.
      - name: could_take
        description: Whether some legal card beat those on the table.
      - name: took
        description: Whether this one did.
      - name: makeable_points
        description: "For a bid or a double: the takers' points by the solver, with their belote."
