# Othello games from the GGS server, or saved by NBoard and NTest.
game: othello
format: ggf
types: {GM: text, TY: text, RE: text}
# In TY, a is anti-Othello and k is komi. Random starts (r) and synchro games (s) are plain Othello.
reject: >
  case
    when lower(GM) not in ('othello', 'reversi') then 'the game ' || GM || ' is not Othello'
    when contains(lower(TY), 'a') then 'the variant anti-Othello is not supported'
    when contains(lower(TY), 'k') then 'the variant with komi is not supported'
  end
played_at: DT
setup: BO
tags:
  site: PC
  time_control: coalesce(TI, TB)
  type: TY
  termination:
    column: split_part(RE, ':', 2)
    values: {r: Resignation, t: Time forfeit, s: Agreement}
    default: ""
# RE is Black's margin, perhaps with a reason after a colon. Edax writes -127 for none.
winning_seat: if(regexp_matches(RE, '^[-+]?[0-9.,]+(:[a-z]*)?$'), null, RE)
seats:
  - player: PB
    rating: RB
    payoff: >
      list_filter(
        [try_cast(replace(regexp_replace(RE, ':[a-z]*$', ''), ',', '.') as double)],
        lambda margin: abs(margin) <= 64)[1]
  - player: PW
    rating: RW
moves:
  each: [moves, colours, think_ms, eval]
  move: moves
  seat: colours
  think_ms: think_ms
  telemetry: [eval]
not_features: [eval]
