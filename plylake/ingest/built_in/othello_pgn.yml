# Othello in PGN-like text, as PlayOK and WTHOR's text edition write it.
game: othello
format: pgn
types: {Result: text, Variant: text}
reject: >
  if(lower(Variant) not in ('xot', 'standard', 'normal', 'othello', 'reversi'),
     'the variant ' || Variant || ' is not supported', null)
played_at: played_at
# XOT deals its first eight moves at random.
given_plies: if(lower(Variant) = 'xot', 8, 0)
tags:
  event: Event
  site: Site
  variant: Variant
  time_control: TimeControl
  date_precision: date_precision
# The result is the discs, such as 33-31, or else a chess result.
winning_seat: if(Result in ('1-0', '0-1', '1/2-1/2'), Result, null)
seats:
  - player: Black
    rating: BlackElo
    payoff: >
      if(Result not in ('1-0', '0-1'),
         try_cast(split_part(Result, '-', 1) as int) - try_cast(split_part(Result, '-', 2) as int),
         null)
  - player: White
    rating: WhiteElo
    payoff: >
      if(Result not in ('1-0', '0-1'),
         try_cast(split_part(Result, '-', 2) as int) - try_cast(split_part(Result, '-', 1) as int),
         null)
moves:
  each: [moves, think_ms, clock_ms]
  move: moves
  think_ms: think_ms
  clock_ms: clock_ms
