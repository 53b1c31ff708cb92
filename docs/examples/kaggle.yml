game: chess
source: kaggle
namespace: lichess
id: id
played_at: created_at
winning_seat: winner
moves: moves
seats:
  - {player: white_id, rating: white_rating}
  - {player: black_id, rating: black_rating}
tags:
  rated: rated::boolean
  termination: victory_status
  eco: opening_eco
  opening: opening_name
  # The file counts in minutes, and PGN in seconds.
  time_control: >
    60 * split_part(increment_code, '+', 1)::int || '+' || split_part(increment_code, '+', 2)
