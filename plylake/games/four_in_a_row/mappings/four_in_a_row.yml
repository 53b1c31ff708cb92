# The Four in a Row development study: people against a computer that adapts to them.
game: four_in_a_row
format: boards
files: moves.csv
types: {participant: text, game: text, colour: text, result: text}
join:
  - {files: elo.csv, required: false, on: participant}
  - {files: games.csv, required: false, on: {participant: participant, game: game_nr}}
optional: [elo, result, opponent_level]
id: [participant, game]
setup: setup
# A practice game is stored, and none of its moves is read.
given_plies: if(starts_with(game, 'pre'), 36, 0)
tags:
  practice: starts_with(game, 'pre')
  opponent_level: opponent_level
seats:
  - player: participant
    seat: colour
    rating: elo
    score: {column: result, values: {win: 1, draw: 0.5, opponent win: 0}}
  - player: {value: computer}
    agent: true
moves:
  each: [moves, think_ms]
  move: moves
  think_ms: think_ms
