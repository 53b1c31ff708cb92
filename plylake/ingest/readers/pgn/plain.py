"""A quick way through the games that have only moves, numbers and comments, as sites write them.

It gives up on anything else, and movetext.py then reads that game in full.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest.readers.pgn.comments import COMMANDS, READINGS, annotated, arguments
from plylake.rules.bits import lowest_bit
from plylake.support.jit import helper, kernel

_SLOT_BITS = 18
_SLOTS = 2**_SLOT_BITS  # of the table of distinct words, which is never more than half full

_ODD, _GAP, _DIGIT, _LETTER, _SIGN = range(5)
_KINDS = np.zeros(256, np.uint8)
for _kind, _members in (
    (_GAP, b" \n\t.!?"),
    (_DIGIT, b"0123456789"),
    (_LETTER, bytes([*range(ord("a"), ord("z") + 1), *range(ord("A"), ord("Z") + 1)]) + b"*"),
    (_SIGN, b"+#=-/"),
):
    _KINDS[list(_members)] = _kind
_OPEN, _CLOSE, _BEGIN, _END, _DOLLAR, _ZERO, _STAR, _DOT, _SPACE = b"{}[]$0*. "
_SLASH, _EQUALS, _SECONDS, _PERCENT, _NOVELTY, _PASSANT = b"/=s%Np"

# The text is also read eight bytes at a time, with the first as the lowest.
_FIRST = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)  # [count] a mask
_CLK, _EMT, _EVAL, _EGT = (
    np.uint64(int.from_bytes(f"[%{name[:3]}".encode(), "little")) for name in (*COMMANDS, "egt")
)
_ONES, _TOPS, _OPENS, _CLOSES, _CASES = (
    np.uint64(int.from_bytes(8 * [byte])) for byte in (1, 128, _OPEN, _CLOSE, _OPEN ^ _BEGIN)
)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class _Words(NamedTuple):
    eights: np.ndarray  # [place in the text] the eight bytes from there
    slots: np.ndarray  # each holds a word's number, and 0 is no word
    starts: np.ndarray  # [word]
    ends: np.ndarray
    used: np.ndarray  # [1] how many words there are


class _Plies(NamedTuple):
    moves: np.ndarray  # [ply] a word
    commands: np.ndarray  # [command, ply] a word, such as "[%eval 0.3]"
    counts: np.ndarray  # [game] its plies, or 0 if it is not plain


@helper
def _eight(words: _Words, at: int, end: int) -> np.uint64:
    return words.eights[at] & _FIRST[min(end - at, 8)]


@helper
def _word(start: int, end: int, words: _Words) -> int:
    """The number of this piece of text, or 0 if there is no room for it."""
    digest = np.uint64(0)
    for at in range(start, end, 8):
        digest = (digest ^ _eight(words, at, end)) * _SCATTER
    slot = int(np.int64(digest >> np.uint64(64 - _SLOT_BITS)))
    while words.slots[slot]:
        word = words.slots[slot]
        shift = words.starts[word] - start
        if words.ends[word] == end + shift:
            difference = np.uint64(0)
            for at in range(start, end, 8):
                difference |= _eight(words, at, end) ^ _eight(words, at + shift, end + shift)
            if not difference:
                return word
        slot = (slot + 1) % _SLOTS
    if words.used[0] == len(words.starts) - 1:
        return 0
    words.used[0] += 1
    word = words.slots[slot] = words.used[0]
    words.starts[word], words.ends[word] = start, end
    return word


@helper
def _command(head: np.uint64) -> int:
    """Which of COMMANDS begins with these bytes, or -1."""
    head &= _FIRST[5]
    return 0 if head == _CLK else 1 if head == _EMT else 2 if head == _EVAL else -1


@helper
def _zeros(eight: np.uint64) -> np.uint64:
    """Its lowest bit, if any, lies in the first byte that is 0."""
    return (eight - _ONES) & ~eight & _TOPS


@helper
def _next_bracket(words: _Words, at: int) -> int:
    """Square or curly. The text is padded with them."""
    while True:
        curled = words.eights[at] | _CASES
        found = _zeros(curled ^ _OPENS) | _zeros(curled ^ _CLOSES)
        if found:
            return at + lowest_bit(found) // 8
        at += 8


@helper
def _past_prose(text: np.ndarray, start: int, end: int, words: _Words) -> int:
    """The next bracket, or `end` if the text before it may be an engine's score, time or field."""
    bracket = _next_bracket(words, start)
    for at in range(start + 1, bracket):
        follows_a_digit = _KINDS[text[at - 1]] == _DIGIT
        if text[at] == _EQUALS or (follows_a_digit and text[at] in (_SLASH, _SECONDS)):
            return end
    return bracket


@helper
def _comment(text: np.ndarray, at: int, end: int, ply: int, words: _Words, out: _Plies) -> int:
    """Where it ends, or -1. It is about `ply`, unless that is -1."""
    at = _past_prose(text, at, end, words)
    while at < end and text[at] == _BEGIN:
        begun, at = at, _next_bracket(words, at + 1)
        if at >= end or text[at] != _END:
            return -1
        if text[begun + 1] != _PERCENT or words.eights[begun] & _FIRST[5] == _EGT:
            return -1
        command = _command(words.eights[begun])
        if command >= 0 and ply >= 0:
            word = _word(begun, at + 1, words)
            if word == 0 or out.commands[command, ply]:
                return -1
            out.commands[command, ply] = word
        at = _past_prose(text, at + 1, end, words)
    return at + 1 if at < end and text[at] == _CLOSE else -1


@helper
def _game(text: np.ndarray, at: int, end: int, first: int, words: _Words, out: _Plies) -> int:
    """How many plies it has, with the result. It is 0 unless the text is plain and ends in one."""
    ply, last_end = first, -1
    while at < end:
        kind, start = _KINDS[text[at]], at
        at += 1
        if kind == _GAP:
            continue
        if text[start] == _OPEN:
            at = _comment(text, at, end, ply - 1 if ply > first else -1, words, out)
            if at < 0:
                return 0
        elif text[start] == _DOLLAR:
            while at < end and _KINDS[text[at]] == _DIGIT:
                at += 1
        elif kind in (_DIGIT, _LETTER):
            is_number = kind == _DIGIT and text[start] != _ZERO
            while at < end and _KINDS[text[at]] >= _DIGIT:
                is_number &= _KINDS[text[at]] == _DIGIT
                at += 1
            if is_number and at < end and (text[at] <= _SPACE or text[at] == _DOT):
                continue
            # A letter or two may be a remark, such as N or TN for a novelty, or e.p.
            is_remark = at == start + 1 or (
                at == start + 2 and text[at - 1] in (_NOVELTY, _PASSANT)
            )
            if is_number or (is_remark and text[start] != _STAR) or ply == len(out.moves):
                return 0
            out.moves[ply] = _word(start, at, words)
            if out.moves[ply] == 0:
                return 0
            out.commands[0, ply] = out.commands[1, ply] = out.commands[2, ply] = 0
            ply, last_end = ply + 1, at
        else:
            return 0
    return ply - first if last_end == end else 0


@kernel
def _read(text: np.ndarray, offsets: np.ndarray, words: _Words, out: _Plies) -> None:
    ply = 0
    for game in range(len(out.counts)):
        out.counts[game] = _game(text, offsets[game], offsets[game + 1], ply, words, out)
        ply += out.counts[game]


def plain_plies(texts: pl.Series) -> tuple[pl.DataFrame, np.ndarray]:
    """A row for each move and result of the plain games, and [game] whether it is one."""
    arrow = texts.rechunk().to_arrow().cast(pa.large_string())
    _, offsets, data = arrow.buffers()
    starts = np.frombuffer(offsets, np.int64)[arrow.offset :].copy()
    text = np.concatenate([np.frombuffer(each, np.uint8) for each in (data or b"", 8 * b"}")])
    most = _SLOTS // 2
    words = _Words(
        eights=np.ndarray(len(text) - 7, np.uint64, text, strides=(1,)),
        slots=np.zeros(_SLOTS, np.int32),
        starts=np.zeros(most, np.int64),
        ends=np.zeros(most, np.int64),
        used=np.zeros(1, np.int64),
    )
    room = len(text) // 3 + len(texts)
    out = _Plies(
        np.empty(room, np.uint32), np.empty((3, room), np.uint32), np.zeros(len(texts), np.int64)
    )
    _read(text, starts, words, out)
    used = slice(words.used[0] + 1)
    spans = zip(words.starts[used].tolist(), words.ends[used].tolist(), strict=True)
    view = memoryview(text.data)
    distinct = pl.Series("text", [str(view[start:end], "utf-8") for start, end in spans])
    values = annotated(distinct.to_frame().with_columns(**arguments(distinct, COMMANDS)))
    total = int(out.counts.sum())
    plies = {
        "game": pl.Series(np.repeat(np.arange(len(texts), dtype=np.uint32), out.counts)),
        "moves": distinct[pl.Series(out.moves[:total])],
    }
    plies |= {name: values[name].clear(total) for name in READINGS}
    for command, found in zip(COMMANDS.values(), out.commands, strict=True):
        places = pl.Series(found[:total])  # indexing by these is four times as fast as `gather`
        plies |= {name: values[name][places] for name in command.readings if values[name].count()}
    return pl.DataFrame(plies), out.counts > 0
