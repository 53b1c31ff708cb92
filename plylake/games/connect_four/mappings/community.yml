# Jonathan Gin's community Connect Four. Anybody may move for either side, so the player belongs
# to the move. Results come from the board.
game: connect_four
files: community_moves.csv
per: move
id: game
ply: ply
played_at: unix_time
player: player
agent: is_bot
move: column
seat: {column: colour, values: {red: 0, blue: 1}}
