# Chess in PGN, from any site or program.
game: chess
format: pgn
types:
  {White: text, Black: text, WhiteElo: text, BlackElo: text, Variant: text, TimeControl: text}
reject: >
  if(regexp_replace(lower(Variant), '[ _]|chess', '', 'g')
       not in ('', 'standard', 'normal', 'classic', 'classical', 'orthodox', 'fromposition'),
     'the variant ' || Variant || ' is not supported', null)
# A game with no address of its own is known by its whole record.
id: game_address
# A stored game may be known by its address as it was spelt, or by its whole record.
former_ids:
  - >
    nullif(regexp_extract(
      regexp_replace(coalesce(Link, GameURL, Site), '/(analysis|practice|training)$', ''),
      'lichess\.org/\w{8}$|chess\.com/(\w+/)*game/(\w+/)*\d+'), '')
  - regexp_replace(game_address, 'game/(\w+)/', '\1/game/')
  - replace(game_address, 'game/live/', 'game/')
played_at: played_at
setup: FEN
winning_seat: result
tags:
  event: Event
  url: if(starts_with(coalesce(Link, GameURL, Site), 'http'), coalesce(Link, GameURL, Site), null)
  eco: ECO
  opening: Opening
  termination: Termination
  time_control: coalesce(TimeControl, WhiteTimeControl)
  speed: speed_class
  date_precision: date_precision
seats:
  - {player: White, rating: rating_of_white, agent: white_is_program}
  - {player: Black, rating: rating_of_black, agent: black_is_program}
missing: [Anonymous, NN, N.N.]
moves:
  each: [moves, think_ms, clock_ms, eval, mate]
  move: moves
  think_ms: think_ms
  clock_ms: clock_ms
  telemetry: [eval, mate]
# They give the position's value, from which `build` works out each move's loss.
not_features: [eval, mate]
