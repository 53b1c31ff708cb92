"""BLAKE2b (RFC 7693) of every cell in a column, where `hashlib` would take a call for each."""

import numpy as np
import polars as pl

from plylake.support.jit import helper, kernel, subroutine
from plylake.support.texts import Cells, byte_at, cell_of, over_cells

BLOCK_BYTES, DIGEST_BYTES, ROUNDS = 128, 8, 12

_START = np.frombuffer(
    bytes.fromhex(
        "6a09e667f3bcc908 bb67ae8584caa73b 3c6ef372fe94f82b a54ff53a5f1d36f1"
        "510e527fade682d1 9b05688c2b3e6c1f 1f83d9abfb41bd6b 5be0cd19137e2179"
    ),
    ">u8",
).astype(np.uint64)
# [round, turn] Which word of the block is mixed in.
_ORDERS = (
    "0123456789abcdef ea489fd61c02b753 b8c052fdae367194 7931dcbe265a40f8 905724afe1bc683d "
    "2c6a0b834d75fe19 c51fed4a0763928b db7ec13950f4862a 6fe9b308c2d714a5 a2847615fb9e3cd0"
)
_SIGMA = np.array([[int(x, 16) for x in each] for each in _ORDERS.split() * 2], np.uint8)[:ROUNDS]

Word = np.uint64


@helper
def _turned(word: Word, bits: int) -> Word:
    return word >> Word(bits) | word << Word(64 - bits)


@helper
def _mixed(a: Word, b: Word, c: Word, d: Word, x: Word, y: Word) -> tuple[Word, Word, Word, Word]:
    a += b + x
    d = _turned(d ^ a, 32)
    c += d
    b = _turned(b ^ c, 24)
    a += b + y
    d = _turned(d ^ a, 16)
    c += d
    return a, _turned(b ^ c, 63), c, d


@subroutine
def _compress(state: np.ndarray, words: np.ndarray, count: int, is_last: np.bool_) -> None:
    a, b, c, d = state[0], state[1], state[2], state[3]
    e, f, g, h = state[4], state[5], state[6], state[7]
    i, j, k, m = _START[0], _START[1], _START[2], _START[3]
    n, p, q, r = _START[4] ^ Word(count), _START[5], ~_START[6] if is_last else _START[6], _START[7]
    for turn in _SIGMA:
        a, e, i, n = _mixed(a, e, i, n, words[turn[0]], words[turn[1]])
        b, f, j, p = _mixed(b, f, j, p, words[turn[2]], words[turn[3]])
        c, g, k, q = _mixed(c, g, k, q, words[turn[4]], words[turn[5]])
        d, h, m, r = _mixed(d, h, m, r, words[turn[6]], words[turn[7]])
        a, f, k, r = _mixed(a, f, k, r, words[turn[8]], words[turn[9]])
        b, g, m, n = _mixed(b, g, m, n, words[turn[10]], words[turn[11]])
        c, h, i, p = _mixed(c, h, i, p, words[turn[12]], words[turn[13]])
        d, e, j, q = _mixed(d, e, j, q, words[turn[14]], words[turn[15]])
    for place, word in enumerate((a ^ i, b ^ j, c ^ k, d ^ m, e ^ n, f ^ p, g ^ q, h ^ r)):
        state[place] ^= word


@kernel
def _digest_each(
    cells: Cells,
    before: np.ndarray,
    begun: np.ndarray,
    state: np.ndarray,
    block: np.ndarray,
    words: np.ndarray,
    out: np.ndarray,
) -> None:
    """`block` and `words` are the same memory. Whole blocks of `before` are taken in only once."""
    done = max(len(before) - 1, 0) // BLOCK_BYTES * BLOCK_BYTES
    for first in range(0, done, BLOCK_BYTES):
        for place in range(BLOCK_BYTES):
            block[place] = before[first + place]
        _compress(begun, words, first + BLOCK_BYTES, np.bool_(False))
    for row in range(len(out)):
        (at, length), filled = cell_of(cells, row), len(before) - done
        for place in range(len(state)):
            state[place], words[place], words[8 + place] = begun[place], 0, 0
        for place in range(filled):
            block[place] = before[done + place]
        for place in range(length):
            if filled == BLOCK_BYTES:
                _compress(state, words, len(before) + place, np.bool_(False))
                words[:], filled = 0, 0
            block[np.uint64(filled)], filled = byte_at(at + place), filled + 1
        _compress(state, words, len(before) + max(length, 0), np.bool_(True))
        out[row] = state[0]


def digests(texts: pl.Series, before: bytes, key: bytes) -> np.ndarray:
    """[row] Of `before` and then the text: DIGEST_BYTES, as a signed big-endian number."""
    begun, words, out = _START.copy(), np.empty(16, Word), np.empty(len(texts), Word)
    begun[0] ^= Word(0x01010000 | len(key) << 8 | DIGEST_BYTES)
    given = np.frombuffer(key.ljust(BLOCK_BYTES * bool(key), b"\0") + before, np.uint8)
    over_cells(_digest_each, texts, given, begun, begun.copy(), words.view(np.uint8), words, out)
    return out.byteswap().view(np.int64)
