# Chess in PGN, from any site or program.
game: chess
format: pgn
optional: [Link, GameURL, Result]
types:
  {White: text, Black: text, WhiteElo: text, BlackElo: text, Variant: text, TimeControl: text}
reject: >
  if(lower(Variant) not in ('standard', 'normal', 'chess', 'from position'),
     'the variant ' || Variant || ' is not supported', null)
# A game with no address of its own is known by its whole record.
id: >
  nullif(regexp_extract(
    regexp_replace(coalesce(Link, GameURL, Site), '/(analysis|practice|training)$', ''),
    'lichess\.org/\w{8}$|chess\.com/(\w+/)*game/(\w+/)*\d+'), '')
played_at: played_at
setup: FEN
winning_seat: result
tags:
  event: Event
  url: if(starts_with(coalesce(Link, GameURL, Site), 'http'), coalesce(Link, GameURL, Site), null)
  eco: ECO
  opening: Opening
  termination: Termination
  time_control: TimeControl
  # Lichess's classes, by the seconds that 40 moves may take.
  speed: >
    list_transform(
      [try_cast(split_part(TimeControl, '+', 1) as double)
        + 40 * coalesce(try_cast(split_part(TimeControl, '+', 2) as double), 0)],
      lambda seconds: case
        when seconds < 30 then 'ultrabullet'
        when seconds < 180 then 'bullet'
        when seconds < 480 then 'blitz'
        when seconds < 1500 then 'rapid'
        when seconds >= 1500 then 'classical'
      end)[1]
  date_precision: date_precision
# A question mark after a rating means provisional, and 0 means none.
seats:
  - player: White
    rating: nullif(rtrim(WhiteElo, '?'), '0')
    agent: WhiteTitle = 'BOT' or starts_with(White, 'lichess AI level')
  - player: Black
    rating: nullif(rtrim(BlackElo, '?'), '0')
    agent: BlackTitle = 'BOT' or starts_with(Black, 'lichess AI level')
missing: [Anonymous, NN, N.N.]
moves:
  each: [moves, think_ms, clock_ms, eval, mate]
  move: moves
  think_ms: think_ms
  clock_ms: clock_ms
  telemetry: [eval, mate]
# They give the position's value, from which `build` works out each move's loss.
not_features: [eval, mate]
