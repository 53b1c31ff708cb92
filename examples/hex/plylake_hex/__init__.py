"""Hex. Black moves first and joins the top to the bottom, and White joins left to right.

a1 b1 c1 .          A set of cells is an integer with a bit for each. Every row ends in a
 a2 b2 c2 .         spare bit, so that a shift never carries a stone round the edge.
  a3 b3 c3 .
"""

from pathlib import Path
from random import Random
from typing import NamedTuple

from plylake.plugin import Rules, game_spec

SWAP = -1
WINS = ((1, 0), (0, 1))  # [seat]


class State(NamedTuple):
    stones: tuple[int, int] = (0, 0)  # [seat]
    ply: int = 0


class Hex(Rules):
    sides = ("black", "white")
    move_pattern = r"[a-z][0-9]+|\*"

    def __init__(self, size: int, *, has_swap: bool = False, playouts: int | None = None) -> None:
        self.has_swap, self.playouts, self.row = has_swap, playouts, size + 1
        self.cells = [y * self.row + x for y in range(size) for x in range(size)]
        self.named = {self.notation(cell): cell for cell in self.cells}
        self.named |= {"*": SWAP, "swap": SWAP} if has_swap else {}
        top, left = 2**size - 1, sum(1 << y * self.row for y in range(size))
        self.edges = (top, top << (size - 1) * self.row), (left, left << size - 1)  # [seat]

    def start(self) -> State:
        return State()

    def to_move(self, state: State) -> int:
        return state.ply % 2

    def legal_moves(self, state: State) -> list[int]:
        taken = state.stones[0] | state.stones[1]
        empty = [cell for cell in self.cells if not taken >> cell & 1]
        return [SWAP, *empty] if self.has_swap and state.ply == 1 else empty

    def apply(self, state: State, move: int) -> State:
        black, white = state.stones
        if move == SWAP:  # White takes the first stone over, mirrored in the long diagonal.
            y, x = divmod(black.bit_length() - 1, self.row)
            return State((0, 1 << x * self.row + y), state.ply + 1)
        stones = (black, white | 1 << move) if state.ply % 2 else (black | 1 << move, white)
        return State(stones, state.ply + 1)

    def outcome(self, state: State) -> tuple[int, int] | None:
        last = 1 - state.ply % 2
        return WINS[last] if self.joins(last, state.stones[last]) else None

    def joins(self, seat: int, stones: int) -> bool:
        near, far = self.edges[seat]
        reached, grown = 0, stones & near
        while grown != reached:
            reached = grown
            up, down = reached >> self.row, reached << self.row
            grown = stones & (reached | up | down | (reached | up) << 1 | (reached | down) >> 1)
        return bool(reached & far)

    def notation(self, move: int) -> str:
        y, x = divmod(move, self.row)
        return "*" if move == SWAP else f"{chr(ord('a') + x)}{y + 1}"

    def parse(self, text: str) -> int:
        return self.named[text]

    def playout(self, state: State, rng: Random) -> tuple[tuple[int, int], list[list[int]]]:
        """Optional. A full board has exactly one winner, so fill it and look once."""
        empty = [move for move in self.legal_moves(state) if move != SWAP]
        empty.sort(key=lambda _: rng.random())
        moves = [empty[state.ply % 2 :: 2], empty[1 - state.ply % 2 :: 2]]
        black = state.stones[0] + sum(1 << cell for cell in moves[0])
        return WINS[0 if self.joins(0, black) else 1], moves


HEX = game_spec("hex", Hex(7, playouts=400))
HEX_13X13 = game_spec(
    "hex_13x13", Hex(13, has_swap=True, playouts=400), folder=Path(__file__).parent
)
