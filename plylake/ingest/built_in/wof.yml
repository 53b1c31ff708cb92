# The World Othello Federation's rating lists.
game: othello
namespace: wof
format: wof
per: player
player: name
rating: rating
as_of: date
method: wof
