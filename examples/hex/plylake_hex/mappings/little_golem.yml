# Games from Little Golem, a row each. Most end by resignation, so the result is the stated one.
game: hex_13x13
files: "little_golem*.csv*"
id: gid
seats:
  - {player: black, rating: black_rating, agent: "starts_with(black, 'bot')"}
  - {player: white, rating: white_rating, agent: "starts_with(white, 'bot')"}
winning_seat: winner
moves: move_list
