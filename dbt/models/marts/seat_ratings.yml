models:
  - name: seat_ratings
    description: >
      One row per seat in a game, with the player's rating: a ladder agent's from `tiers`, else the
      one that the game states, else the one in the list dated nearest to the game. A list with under
      half of its source's players counts only for those in it.
    data_tests:
      - grain: {arguments: {columns: [game_id, seat]}}
      - holds:
          arguments:
            condition: (rating is null) = (rating_method is null)
    columns:
      - name: rating_method
        description: "Where the rating is from: `stated`, `wof` or `bradley_terry`."
      - name: rating_as_of
        description: The rating's date.

unit_tests:
  - name: a_player_missing_from_the_nearest_list_is_unrated
    model: seat_ratings
    given:
      - input: ref('tiers')
        rows: []
      - input: ref('stg_games')
        rows:
          - {game: g, game_id: 1, played_at: 2019-07-01}
          - {game: g, game_id: 2, played_at: 2022-07-01}
          - {game: g, game_id: 3, played_at: 1990-07-01}
      - input: ref('stg_seats')
        rows:
          - {game: g, game_id: 1, seat: 0, player_id: 7}
          - {game: g, game_id: 1, seat: 1, player_id: 8}
          - {game: g, game_id: 2, seat: 0, player_id: 7}
          - {game: g, game_id: 2, seat: 1, player_id: 8, rating: 900}
          - {game: g, game_id: 3, seat: 0, player_id: 7}
      - input: ref('stg_ratings')
        rows:
          - {game: g, source: s, method: m, as_of: 2019-02-21, player_id: 7, rating: 1700}
          - {game: g, source: s, method: m, as_of: 2022-09-25, player_id: 7, rating: 1800}
          - {game: g, source: s, method: m, as_of: 2022-09-25, player_id: 8, rating: 1200}
    expect:
      rows:
        - {game_id: 1, seat: 0, rating: 1700}
        - {game_id: 1, seat: 1, rating: null}
        - {game_id: 2, seat: 0, rating: 1800}
        - {game_id: 2, seat: 1, rating: 900}
        - {game_id: 3, seat: 0, rating: null}
