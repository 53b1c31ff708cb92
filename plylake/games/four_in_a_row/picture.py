"""A position as JSON for the web app, and back again."""

from plylake.games.four_in_a_row.board import COLUMNS, ROWS, STRIDE
from plylake.rules.boards import Board, Cells, stones_of

# Each cell's bit, row by row from the top.
_CELLS = [row * STRIDE + column for row in range(ROWS) for column in range(COLUMNS)]

BOARD = Board(
    draw=lambda state, _: stones_of(state, _CELLS),
    read=lambda game, picture: game.position(Cells(**picture).cells),
    depth=5,
)
