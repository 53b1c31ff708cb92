"""An Othello position as text: the 64 squares from a1 to h8, then the side to move.

GGF's `BO` puts the board's size first. Edax writes a FEN, with p for Black and P for White.
"""

import re

BLACK, WHITE, EMPTY = 0, 1, 2
FEWEST_DISCS = 4  # the patterns count a game's stage from here
USUAL_SETUP = "-" * 24 + "---OX------XO---" + "-" * 24 + " X"

_MARKS = {"*": BLACK, "X": BLACK, "x": BLACK, "O": WHITE, "o": WHITE, "-": EMPTY, ".": EMPTY}
_SIZE = re.compile(r"[0-9]{1,2}")
_FEN = re.compile(r"\s*([pP1-8/]{15,71})\s+([bw])(?:\s|$)")
_FEN_MARKS = str.maketrans(
    {"p": "X", "P": "O", "b": "X", "w": "O"} | {str(gap): "-" * gap for gap in range(1, 9)}
)


def _from_fen(fen: re.Match[str]) -> str:
    rows = fen[1].translate(_FEN_MARKS).split("/")
    if any(len(row) != 8 for row in rows):
        raise ValueError("each row of the FEN must be 8 squares")
    return "".join(reversed(rows)) + fen[2].translate(_FEN_MARKS)


def read_board(text: str) -> tuple[int, int, int]:
    """The mover's discs, the opponent's, and the mover's seat. White space is ignored."""
    marks = _from_fen(fen) if (fen := _FEN.match(text)) else "".join(text.split())
    if size := _SIZE.match(marks):
        if size[0] != "8":
            raise ValueError(f"a board of size {size[0]} is not supported, only 8 by 8")
        marks = marks[1:]
    if len(marks) != 65:
        raise ValueError(f"expected 64 squares and the side to move, found {len(marks)} marks")
    if unknown := [mark for mark in marks if mark not in _MARKS]:
        raise ValueError(f"expected X, O or - in the position, found {unknown[0]!r}")
    *squares, mover = (_MARKS[mark] for mark in marks)
    if mover == EMPTY:
        raise ValueError(f"expected X or O as the side to move, found {marks[-1]!r}")
    own, other = (
        sum(1 << square for square, holder in enumerate(squares) if holder == side)
        for side in (mover, 1 - mover)
    )
    if (own | other).bit_count() < FEWEST_DISCS:
        raise ValueError(f"a position needs at least {FEWEST_DISCS} discs")
    return own, other, mover
