"""Othello. Seat 0 is Black. The payoff is the disc margin, and empty squares go to the winner."""

import re

import numpy as np

from plylake.games.othello import patterns
from plylake.games.othello.board import (
    CORNERS,
    EDGES,
    SQUARES,
    Board,
    around,
    disc_at,
    final_score,
    flips,
    moves,
    square_named,
)
from plylake.games.othello.columns import FACTS
from plylake.rules import interface
from plylake.rules.bits import lowest_bit, popcount
from plylake.rules.engine import View
from plylake.rules.interface import OVER, Game, State
from plylake.support.chance import mix
from plylake.support.jit import helper, kernel

PASS = 64
PLANES = 4  # the mover's discs, the opponent's, empty squares, and the opponent's moves

# `own` is the actor's side and `moves` its legal squares. `colour` outlasts the end of the game.
STATE = np.dtype(
    [("own", "u8"), ("other", "u8"), ("moves", "u8"), ("actor", "i1"), ("colour", "i1")], align=True
)


def _start() -> np.ndarray:
    def board(text: str) -> int:
        return sum(1 << square for square in _parse(text))

    return np.array([(board("d5 e4"), board("d4 e5"), board("d3 c4 f5 e6"), 0, 0)], STATE)


@helper
def enter(state: State, own: Board, other: Board) -> None:
    """Make `state` hold these discs, with Black as the mover."""
    state.own, state.other, state.moves, state.colour = own, other, moves(own, other), 0
    state.actor = 0 if state.moves or moves(other, own) else OVER


def _legal(state: State, actions: np.ndarray) -> int:
    squares = state.moves
    if not squares:
        actions[0] = PASS
        return 0 if state.actor == OVER else 1
    count = 0
    while squares:
        actions[count] = lowest_bit(squares)
        squares &= squares - Board(1)
        count += 1
    return count


def _play(state: State, action: int) -> None:
    own, other = state.own, state.other
    if action != PASS:
        disc = disc_at(action)
        turned = flips(disc, own, other)
        own, other = own | turned | disc, other ^ turned
    state.own, state.other = other, own
    state.moves = moves(other, own)
    state.colour = 1 - state.colour
    state.actor = state.colour if state.moves or moves(own, other) else OVER


def _payoff(state: State, seat: int) -> float:
    margin = popcount(state.own) - popcount(state.other)
    if state.actor == OVER:
        margin = final_score(state.own, state.other)
    return float(margin if seat == state.colour else -margin)


def _view_key(state: State, seat: int) -> np.int64:
    return np.int64(mix(mix(mix(state.own) ^ state.other) + Board(state.colour)))


def _observe(state: State, seat: int, out: np.ndarray) -> None:
    for square in range(SQUARES):
        disc, at = disc_at(square), PLANES * square
        out[at + (0 if state.other & disc else 1 if state.own & disc else 2)] = 1
        out[at + 3] = state.moves & disc != 0


def _horizon(state: State) -> int:
    return SQUARES - popcount(state.own | state.other)


def _measure(before: State, action: int, after: State, facts: np.ndarray) -> None:
    own, other = after.other, after.own
    disc = (own | other) ^ (before.own | before.other)
    # Next to a corner that is already taken, X- and C-squares are ordinary squares.
    open_corners = CORNERS & ~(before.own | before.other)
    beside_corner = disc & around(open_corners) & ~CORNERS
    frontier = around(~(own | other))
    facts[0] = popcount(disc & CORNERS)
    facts[1] = popcount(after.moves & CORNERS & ~moves(before.other, before.own))
    facts[2] = popcount(beside_corner & ~EDGES)
    facts[3] = popcount(beside_corner & EDGES)
    facts[4] = popcount(disc & EDGES & ~CORNERS)
    facts[5] = popcount(own & before.other)
    facts[6] = popcount(own)
    facts[7] = popcount(other)
    facts[8] = popcount(moves(own, other))
    facts[9] = popcount(after.moves)
    facts[10] = popcount(own & frontier)
    facts[11] = popcount(other & frontier)


def _notation(action: int) -> str:
    return "pass" if action == PASS else f"{'abcdefgh'[action % 8]}{action // 8 + 1}"


_PASSED = r"pass|pa|ps|-{2,4}"  # two dashes, which may have another on each side
# A move's number, the dash between two moves, or an annotator's mark.
_FILLER_PATTERN = r"\d+(?:[.):]+|[\s,;])|[-\u2010-\u2015\u2212!?]"
_TOKEN = re.compile(
    rf"(?P<square>[a-h][1-8])(?!\d)|(?P<passed>{_PASSED})|{_FILLER_PATTERN}|[\s,;]"
    r"|(?P<other>.{1,8})"
)
# The same tokens without a look-ahead: f56 stays in one piece, for `_parse` to refuse.
_WORD_PATTERN = rf"(?i)[a-h]\d+|{_PASSED}|{_FILLER_PATTERN}|[^\s,;]{{1,8}}"


def _parse(text: str) -> list[int]:
    actions = []
    for token in _TOKEN.finditer(text.lower()):
        if square := token["square"]:
            actions.append(square_named(square))
        elif token["passed"]:
            actions.append(PASS)
        elif token["other"]:
            raise ValueError(f"expected a square such as f5, found {token['other']!r}")
    return actions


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


def _read_board(text: str) -> tuple[int, int, int]:
    """The mover's discs, the opponent's, and the mover's seat.

    The text is the 64 squares from a1 to h8, then the side to move. White space is ignored. GGF's
    `BO` puts the board's size first. Edax writes a FEN, with p for Black and P for White.
    """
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


@kernel
def _pass_once(states: np.ndarray) -> None:
    interface.play(states[0], PASS)


def _read_setup(text: str) -> np.ndarray:
    own, other, colour = _read_board(text)
    # A pass by the opponent works out the mover's squares, and whether the game is over.
    states = np.array([(other, own, 0, 1 - colour, 1 - colour)], STATE)
    _pass_once(states)
    return states


OTHELLO = Game(
    name="othello",
    version=1,
    state=STATE,
    start=_start,
    operations={
        interface.legal: _legal,
        interface.play: _play,
        interface.payoff: _payoff,
        interface.view_key: _view_key,
        interface.measure: _measure,
        interface.horizon: _horizon,
        interface.patterns: patterns.active,
        interface.observe: _observe,
    },
    max_actions=SQUARES,
    max_steps=120,
    notation=_notation,
    parse=_parse,
    kind=lambda action: "pass" if action == PASS else "play",
    facts=FACTS,
    sides=("black", "white"),
    # Whoever runs out of time may play on, and then loses 31-33 at best, or else 0-64.
    margins_on_time=(2, SQUARES),
    most_payoff=SQUARES,
    small_loss=1,
    pass_action=PASS,
    patterns=patterns.PATTERNS,
    view=View((8, 8, PLANES), symmetries=8, actions=PASS + 1),
    usual_setup=USUAL_SETUP,
    read_setup=_read_setup,
    word_pattern=_WORD_PATTERN,
    filler_pattern=_FILLER_PATTERN,
)
