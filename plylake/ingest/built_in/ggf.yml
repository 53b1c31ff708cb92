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
played_at: played_at
setup: BO
tags:
  site: PC
  time_control: TI
  type: TY
# RE is Black's margin, perhaps with a reason after a colon.
seats:
  - player: PB
    rating: RB
    payoff: try_cast(split_part(RE, ':', 1) as double)
  - player: PW
    rating: RW
    payoff: 0 - try_cast(split_part(RE, ':', 1) as double)
moves:
  each: [moves, colours, think_ms, eval]
  move: moves
  seat: colours
  think_ms: think_ms
  telemetry: [eval]
not_features: [eval]
