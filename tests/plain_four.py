"""Connect Four in plain Python, as the reference for the kernels. A game is a list of columns."""

LINES = [
    {(column + step * across, row + step * up) for step in range(4)}
    for column in range(7)
    for row in range(6)
    for across, up in ((0, 1), (1, 0), (1, 1), (1, -1))
    if column + 3 * across < 7 and 0 <= row + 3 * up < 6
]
THROUGH = {
    (column, row): [line - {(column, row)} for line in LINES if (column, row) in line]
    for column in range(7)
    for row in range(6)
}


def sides(game):
    """The cells of the side to move, and those of the other."""
    cells = [(column, game[:ply].count(column)) for ply, column in enumerate(game)]
    return frozenset(cells[-2::-2]), frozenset(cells[::-2])


def playable(own, other):
    heights = [sum(cell[0] == column for cell in own | other) for column in range(7)]
    return {(column, row) for column, row in enumerate(heights) if row < 6}


def wins(stones, cells):
    """Those of `cells` that would make four with `stones`."""
    return {cell for cell in cells if any(rest <= stones for rest in THROUGH[cell])}


def features(game):
    """Those of the game's last move, as docs/reference/games.md words them."""
    (own, other), (_, own_now) = sides(game[:-1]), sides(game)
    ((column, row),) = stone = own_now - own
    cells, cells_now = playable(own, other), playable(own_now, other)
    had, faced = wins(own, cells), wins(other, cells)
    won = stone <= had
    empty = set() if won else THROUGH.keys() - own_now - other
    replies = wins(other, cells_now & empty)
    return {
        "took_win": won if (had) else None,
        "missed_win": bool(had) and not won,
        "missed_block": bool(faced) and not had and not stone <= faced,
        "handed_win": bool(replies),
        "opened_win": (column, row + 1) in replies,
        "made_threat": bool(wins(own_now, cells_now & empty) - had),
        "made_three": bool(wins(own_now, empty) - wins(own, empty)),
        "centre_distance": abs(column - 3),
    }
