# The World Othello Federation's rating lists.
game: othello
namespace: wof
format: wof
per: player
player: name
rating: rating
# The scale goes below 0, so 0 is a rating.
types: {rating: number}
as_of: date
method: wof
