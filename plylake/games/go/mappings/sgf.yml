# Go, and the other games that are written in SGF.
game: go
format: sgf
# GGF begins alike, but names its game in words.
signature: '\(\s*;(?!\s*GM\[[A-Za-z])'
# FF[4]'s list.
stated_game:
  column: GM
  values: {
    1: go, 2: othello, 3: chess, 4: gomoku, 5: nine_mens_morris, 6: backgammon, 7: xiangqi,
    8: shogi, 9: lines_of_action, 10: ataxx, 11: hex, 12: jungle, 13: neutron, 14: phutball,
    15: quadrature, 16: trax, 17: tantrix, 18: amazons, 19: octi, 20: gess, 21: twixt, 22: zertz,
    23: plateau, 24: yinsh, 25: punct, 26: gobblet, 27: hive, 28: exxit, 29: hnefatafl, 30: kuba,
    31: tripples, 32: chase, 33: tumbling_down, 34: sahara, 35: byte, 36: focus, 37: dvonn,
    38: tamsk, 39: gipf, 40: kropki}
reject:
  column: GM
  values:
    2: Othello is not read from SGF, since its moves could not be checked; save it as GGF or PGN
    3: chess is not read from SGF, since its moves could not be checked; save it as PGN
    6: backgammon is not read from SGF, since its moves could not be checked; export it as .mat
  default: "no"
# 21 kyu is a rating of 0.
types: {black_rating: number, white_rating: number}
id: game_key
played_at: played_at
winning_seat: winner
# None of these may be telemetry: a handicap or a komi gives the ranks away.
tags:
  name: GN
  event: EV
  round: RO
  site: PC
  rules: RU
  size: SZ
  handicap: HA
  komi: KM
  black_stones: AB
  white_stones: AW
  black_rank: BR
  white_rank: WR
  time_control: TM
  overtime: OT
  result: RE
  date_precision: date_precision
seats:
  - {seat: {value: black}, player: PB, rating: black_rating, payoff: margin}
  - {seat: {value: white}, player: PW, rating: white_rating, payoff: 0 - margin}
moves:
  each: [moves, colours, clock_ms]
  move: moves
  seat: colours
  clock_ms: clock_ms
