models:
  - name: observations
    description: >
      One row per player, starting game and N, with its labels. It covers the player's own next N
      moves, running on into their later games, and exists only where all N are judged. A game
      with no rules needs no judge, and its N may count whole games.
    data_tests:
      - grain: {arguments: {columns: [observation_id]}}
      - holds:
          arguments:
            condition: tier is null or rating is not null
    columns:
      - name: observation_id
        description: "{{ doc('observation_id') }}"
        data_tests: [not_null]
      - name: game
        description: "{{ doc('game') }}"
      - name: source
        description: "{{ doc('source') }}"
      - name: player_id
        description: "{{ doc('player_id') }}"
      - name: game_id
        description: "{{ doc('start_game_id') }}"
      - name: seat
        description: "{{ doc('seat') }}"
      - name: n_moves
        description: "{{ doc('n_moves') }}"
      - name: n_whole_games
        description: Set where the observation is of so many whole games by a person, and N is what they come to.
      - name: unit
        description: What N counts, `move` or `game`.
      - name: judge
        description: "{{ doc('judge') }}"
      - name: is_agent
        description: "{{ doc('is_agent') }}"
      - name: played_at
        description: "{{ doc('played_at') }}"
      - name: source_order
        description: "{{ doc('source_order') }}"
      - name: rating
        description: "{{ doc('rating') }}"
      - name: tier
        description: "{{ doc('tier') }}"
