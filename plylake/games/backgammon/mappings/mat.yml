# Backgammon matches in Jellyfish text, as sites and GNU Backgammon export them.
game: backgammon
format: mat
types: {Variation: text, starter: text, follower: text, a.match: text, b.match: text}
reject: >
  if(lower(Variation) != 'backgammon', 'the variant ' || Variation || ' is not supported', null)
# GNU Backgammon's verdict on each player of each match file, if there is one.
join:
  - files: [match_error_rates.csv, ../match_error_rates.csv]
    required: false
    on: {"regexp_replace(_file, '\\.\\w+$', '')": match, starter: player}
    as: a
  - files: [match_error_rates.csv, ../match_error_rates.csv]
    required: false
    on: {"regexp_replace(_file, '\\.\\w+$', '')": match, follower: player}
    as: b
optional: [a.chequer_error_memg, a.unforced_moves, b.chequer_error_memg, b.unforced_moves]
id: id
match: match_key
played_at: played_at
winning_seat: if(points is null, winner, null)
tags:
  site: Site
  event: Event
  match_length: match_length
  game_no: game_no
  crawford: Crawford
  clock: ClockType
seats:
  - player: starter
    rating: starter_rating
    payoff: (1 - 2 * winner::int) * points::int
    telemetry:
      match_score: starter_score
      match_error_rate: a.chequer_error_memg
      match_moves: a.unforced_moves
  - player: follower
    rating: follower_rating
    payoff: (2 * winner::int - 1) * points::int
    telemetry:
      match_score: follower_score
      match_error_rate: b.chequer_error_memg
      match_moves: b.unforced_moves
moves:
  each: [moves, seats]
  move: moves
  seat: seats
not_features: [match_score, match_error_rate, match_moves]
