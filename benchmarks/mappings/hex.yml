# 13 × 13 Hex from Little Golem, by way of hi4a4/Hex-AI on GitHub.
# The ratings are those at the time of the scrape, so they have seen every game.
game: hex
source: little_golem
ladder: false
id: gid
order: gid
winning_seat: winner
seats:
  - seat: {value: black}
    player: black
    agent: starts_with(black, 'bot')
    rating: black_rating
  - seat: {value: white}
    player: white
    agent: starts_with(white, 'bot')
    rating: white_rating
# The swap, *, is the second player's move, so the seats take turns throughout.
moves: regexp_extract_all(move_list, '[a-z][0-9]+|\*')
