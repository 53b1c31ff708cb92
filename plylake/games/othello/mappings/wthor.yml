# Tournament games from the Fédération Française d'Othello.
game: othello
namespace: wof
format: wthor
id: id
played_at: played_at
tags:
  tournament: tournament
  date_precision: {value: year}
# A program's name ends with its author's, in brackets. The score already gives empty squares to
# the winner.
seats:
  - player: black
    agent: contains(black, '(')
    payoff: 2 * black_discs - 64
  - player: white
    agent: contains(white, '(')
    payoff: 64 - 2 * black_discs
types: {black: text, white: text}
moves: moves
