"""A position as JSON for the web app, and back again."""

from plylake.games.four_in_a_row.rules import BITS
from plylake.rules.boards import Board, Cells, stones_of

BOARD = Board(
    draw=lambda state, _: stones_of(state, BITS.ravel().tolist()),
    read=lambda game, picture: game.position(Cells(**picture).cells),
    depth=5,
)
