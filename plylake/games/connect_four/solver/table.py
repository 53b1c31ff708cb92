"""The transposition table: a lower and an upper bound on the score of each position searched.

An entry is one word, so threads share a table with no locks:

    bits 16-63   the low 48 bits of the key; the entry's place tells the rest
    bits 12-15   the effort that the bounds took
    bits  6-11   WIDEST + the lower bound
    bits  0-5    WIDEST - the upper bound

Keys are one to one with positions, mirror images aside, so a hit is never false. Bounds hold for
good, so a table is never cleared.
"""

import numpy as np

from plylake.games.connect_four.board import BOTTOM
from plylake.rules.bits import highest_bit, lowest_bit, prefetch, reversed_bytes
from plylake.rules.fours import Board
from plylake.support.jit import helper

Word = np.uint64

WIDEST = 32  # beyond every score, so an empty entry says nothing
FEWEST_BITS, USUAL_BITS = 17, 22

_SCRAMBLER = Word(0x9E3779B97F4A7C15)  # odd, so multiplying by it loses nothing
_KEY_AT, _EFFORT_AT, _LOWER_AT = Word(16), Word(12), Word(6)
_EFFORT, _BOUND = Word(15), Word(63)
_ONE = Word(1)


def new_table(bits: int = USUAL_BITS) -> np.ndarray:
    """An empty table of 2 ** `bits` entries, of 8 bytes each."""
    if bits < FEWEST_BITS:
        raise ValueError(f"a table needs at least {FEWEST_BITS} bits to tell all positions apart")
    return np.zeros(2**bits, Word)


@helper
def key_of(own: Board, occupied: Board) -> Word:
    """The same for a position and its mirror image, and for no other."""
    marked = own + occupied + BOTTOM  # the mover's stones, under a mark on top of each column
    return min(marked, reversed_bytes(marked) >> Word(8)) * _SCRAMBLER


@helper
def _pair(table: np.ndarray, key: Word) -> Word:
    """The first of the two places that a key may have."""
    return key >> Word(64 - lowest_bit(Word(len(table)))) & ~_ONE


@helper
def _holds(entry: Word, key: Word) -> bool:
    return (entry ^ key << _KEY_AT) >> _KEY_AT == 0


@helper
def expect(table: np.ndarray, key: Word) -> None:
    """Start fetching a key's entries from memory."""
    prefetch(table, _pair(table, key))


@helper
def bounds(table: np.ndarray, key: Word) -> tuple[int, int]:
    at = _pair(table, key)
    first, second = table[at], table[at + _ONE]
    entry = first if _holds(first, key) else second if _holds(second, key) else Word(0)
    lower, upper = np.int64(entry >> _LOWER_AT & _BOUND), np.int64(entry & _BOUND)
    return int(lower) - WIDEST, WIDEST - int(upper)


@helper
def store(table: np.ndarray, key: Word, lower: int, upper: int, nodes: int) -> None:
    """Replace the key's own entry, else the one of its pair that took less effort."""
    at = _pair(table, key)
    first, second = table[at], table[at + _ONE]
    cheaper = second >> _EFFORT_AT & _EFFORT < first >> _EFFORT_AT & _EFFORT
    if not _holds(first, key) and (_holds(second, key) or cheaper):
        at += _ONE
    effort = min(Word(highest_bit(Word(nodes) | _ONE)), _EFFORT)
    table[at] = (
        key << _KEY_AT
        | effort << _EFFORT_AT
        | Word(WIDEST + lower) << _LOWER_AT
        | Word(WIDEST - upper)
    )
