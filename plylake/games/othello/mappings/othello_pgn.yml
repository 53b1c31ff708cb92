# Othello in PGN-like text, as PlayOK, Edax and WTHOR's text edition write it.
game: othello
format: pgn
# The result counts discs.
signature: '\[Result "(\d\d ?[-:–] ?\d+|\d ?[-:–] ?\d\d)"'
types: {Result: text, Variant: text}
reject: >
  if(lower(Variant) not in ('xot', 'standard', 'normal', 'othello', 'reversi'),
     'the variant ' || Variant || ' is not supported', null)
played_at: played_at
setup: FEN
# XOT deals its first eight moves at random.
given_plies: if(lower(Variant) = 'xot', 8, 0)
tags:
  event: Event
  site: Site
  variant: Variant
  termination: Termination
  time_control: TimeControl
  date_precision: date_precision
# The result is the discs, such as 33-31, or else a chess result.
winning_seat: result
seats:
  - {player: Black, rating: rating_of_black, agent: black_is_program}
  - {player: White, rating: rating_of_white, agent: white_is_program}
moves:
  each: [moves, think_ms, clock_ms]
  move: moves
  think_ms: think_ms
  clock_ms: clock_ms
