"""The one pass over every byte of the moves, and the one over every token.

The same few thousand words and comments come again and again, so each gets a number, and regular
expressions can read it once.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.ingest.readers.pgn.scanner import (
    AHEAD,
    PUNCTUATION,
    bytes_of,
    next_of,
    one_of,
    strings,
)
from plylake.rules.bits import lowest_bit, places_of, word_at
from plylake.support.jit import helper, kernel
from plylake.support.texts import INLINE_BYTES, VIEW

SLOT_BITS, PROBES, MOST_ENTRIES = 16, 8, 2**15
LONGEST_KEY = 24  # bytes. A longer token gets a new number every time
NO_MARKER = -1

_OPEN, _CLOSE, _COMMAND, _SHUT, _SPACE, _TAB, _LINE, _DOT, _ZERO = b"{}[] \t\n.0"
_BRACKET, _WORD_END, _DIGIT, _GAP = map(one_of, (b"[]}", b" \t\n{", b"0123456789", b". "))
# [length, word] The bits of a key that a token of that length fills.
_FILLED = (np.tri(LONGEST_KEY + 1, LONGEST_KEY, -1, np.uint8) * 255).view(np.uint64)
_ENTRY = np.dtype([*((x, "u8") for x in "abc"), ("length", "u4"), ("is_odd", "?")], align=True)


class Tokens(NamedTuple):
    texts: pl.Series  # [number] mostly all different
    is_comment: pl.Series  # [number]
    numbers: np.ndarray  # [token]
    firsts: np.ndarray  # [game + 1] its first token
    is_odd: np.ndarray  # [game] whether `scanner.main_lines` may change it, or find a fault


class _Texts(NamedTuple):
    long: np.ndarray
    short: np.ndarray  # which has those of INLINE_BYTES or fewer
    starts: np.ndarray  # [game]
    ends: np.ndarray


class _Known(NamedTuple):
    slots: np.ndarray  # each has a number, plus one
    entries: np.ndarray  # [number] The commonest come first, and so stay in the cache together
    text: np.ndarray  # of the numbered tokens, end to end
    ends: np.ndarray  # [number + 1]


@helper
def _past_number(text: np.ndarray, start: int, end: int) -> int:
    """After the move number or the dots at `start`, or else `start`."""
    at = start
    while at < end and _DIGIT[text[np.uint64(at)]] and text[np.uint64(start)] != _ZERO:
        at += 1
    after_digits = at
    while at < end and _GAP[text[np.uint64(at)]]:
        at += 1
    return at if at > after_digits else start


@helper
def _word_end(text: np.ndarray, at: int, end: int) -> int:
    spaces = places_of(text, at, _SPACE) | places_of(text, at, _LINE)
    stops = spaces | places_of(text, at, _TAB) | places_of(text, at, _OPEN)
    found = at + int(lowest_bit(stops))
    return found if stops and found <= end else next_of(text, at, end, _WORD_END)


@helper
def _comment_end(text: np.ndarray, at: int, end: int) -> int:
    """A comment is cut before its second command, since each command alone is seldom new."""
    shuts, closes = places_of(text, at, _SHUT), places_of(text, at, _CLOSE)
    stops = closes | places_of(text, at, _COMMAND) & (shuts | ~shuts + np.uint64(1))
    if stops and at + lowest_bit(stops) < end:
        return at + int(lowest_bit(stops & ~closes | closes << np.uint64(1)))
    at, has_command = next_of(text, at, end, _BRACKET), False
    while at < end and text[at] != _CLOSE and not (has_command and text[at] == _COMMAND):
        has_command |= text[at] != _COMMAND
        at = next_of(text, at + 1, end, _BRACKET)
    return at + (at < end and text[np.uint64(at)] == _CLOSE)


@helper
def _add(known: _Known, number: int, text: np.ndarray, start: int, end: int) -> bool:
    """Says whether it holds a bracket that no plain game has."""
    is_comment, is_odd, size = text[start] in (_OPEN, _COMMAND), False, known.ends[number]
    for at in range(start, end):
        known.text[size + at - start] = byte = text[at]
        is_odd |= byte == _OPEN and at > start if is_comment else PUNCTUATION[byte]
    known.ends[number + 1] = size + end - start
    return is_odd


@helper
def _number(known: _Known, count: int, text: np.ndarray, start: int, end: int) -> tuple[int, bool]:
    """It is `count` if the token is new. And what `_add` says."""
    length = end - start
    if length <= LONGEST_KEY:
        filled = _FILLED[np.uint64(length)]
        a, b = word_at(text, start) & filled[0], word_at(text, start + 8) & filled[1]
        c = word_at(text, start + 16) & filled[2]
        key = a * np.uint64(0x9E3779B97F4A7C15) + b * np.uint64(0xC2B2AE3D27D4EB4F)
        slot = key + c * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(64 - SLOT_BITS)
        for probe in range(PROBES):
            after = known.slots[slot + np.uint64(probe)]
            if not after:
                if count >= MOST_ENTRIES:
                    break
                known.slots[slot + np.uint64(probe)], entry = count + 1, known.entries[count]
                entry.a, entry.b, entry.c, entry.length = a, b, c, length
                entry.is_odd = _add(known, count, text, start, end)
                return count, entry.is_odd
            number = np.uint64(after) - np.uint64(1)
            entry = known.entries[number]
            if (entry.a ^ a) | (entry.b ^ b) | (entry.c ^ c) == 0 and entry.length == length:
                return int(np.int64(number)), entry.is_odd
    return count, _add(known, count, text, start, end)


@kernel
def _tokens(
    texts: _Texts,
    known: _Known,
    numbers: np.ndarray,
    firsts: np.ndarray,
    is_odd: np.ndarray,
) -> int:
    """Says how many numbers it has given out, or -1 if it might lack room."""
    count = total = np.int64(0)
    for game in range(len(is_odd)):
        at, end, in_comment, odd = texts.starts[game], texts.ends[game], False, False
        if max(total, 4 * known.ends[count]) + 4 * (end - at) >= len(numbers):
            return -1
        text = texts.long if end - at > INLINE_BYTES else texts.short
        while at < end:
            start, byte = at, text[np.uint64(at)]
            at = at + 1 if byte <= _SPACE else _past_number(text, at, end)
            if at > start:
                continue
            if byte in (_OPEN, _COMMAND):
                odd |= (byte == _COMMAND) != in_comment
                at = _comment_end(text, start + 1, end)
                in_comment = text[np.uint64(at - 1)] != _CLOSE
            else:
                at = _word_end(text, start + 1, end)
            number, has_bracket = _number(known, int(count), text, start, at)
            numbers[np.uint64(total)], odd = number, odd | has_bracket
            count, total = count + (number == count), total + 1
        firsts[game + 1], is_odd[game] = total, odd | in_comment
    return int(count)


def _in_place(texts: pl.Series) -> _Texts:
    """Without a copy, if they lie in one buffer that goes on after them."""
    array = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    _, pointers, *buffers = array.buffers()
    views = np.frombuffer(pointers, VIEW)[array.offset :][: len(texts)]
    is_long, short = views["length"] > INLINE_BYTES, views.tobytes() + bytes(AHEAD)
    long, starts = (
        np.frombuffer(buffers[0] if buffers else b"", np.uint8),
        views["start"].astype(np.int64),
    )
    if views["buffer"][is_long].any() or (starts + views["length"])[is_long].max(
        initial=0
    ) + AHEAD > len(long):
        long, starts = bytes_of(texts.clone().append(pl.Series([" " * AHEAD])))
    starts = np.where(is_long, starts[: len(texts)], np.arange(len(texts)) * VIEW.itemsize + 4)
    long.flags.writeable = False
    return _Texts(long, np.frombuffer(short, np.uint8), starts, starts + views["length"])


def tokens_in(movetext: pl.Series) -> Tokens:
    texts = _in_place(movetext)
    sizes, firsts = texts.ends - texts.starts, np.zeros(len(movetext) + 1, np.int64)
    is_odd = np.empty(len(movetext), bool)
    # Memory that is asked for and never used still pushes the rest onto new pages.
    for likely in (sizes.sum() // 5, 4 * sizes.sum()):
        room, slots = likely + 4 * sizes.max(initial=0) + 4, np.zeros(2**SLOT_BITS + PROBES, "u2")
        text, ends = np.empty(room // 4, np.uint8), np.empty(room // 4 + 1, np.int64)
        known = _Known(slots, np.empty(MOST_ENTRIES, _ENTRY), text, ends)
        numbers, ends[0] = np.empty(room, np.uint32), 0
        if (count := _tokens(texts, known, numbers, firsts, is_odd)) >= 0:
            break
    ends = ends[: count + 1].copy()
    distinct = pl.Series(strings(known.text[: ends[-1]].copy(), ends))
    heads = known.text[ends[:-1]]
    is_comment = pl.Series((heads == _OPEN) | (heads == _COMMAND))
    return Tokens(distinct, is_comment, numbers[: firsts[-1]], firsts, is_odd)


class Meanings(NamedTuple):
    """Of the numbered tokens."""

    firsts: np.ndarray  # [number + 1] its first word. A comment has none
    is_marker: np.ndarray  # [word] whether it is a result, and no move
    fields: np.ndarray  # [number] a bit for each field that it gives


class Plies(NamedTuple):
    words: np.ndarray  # [ply]
    comments: np.ndarray  # [field, ply] the first token after it that gives the field
    firsts: np.ndarray  # [game + 1]
    markers: np.ndarray  # [game] its last such word, or NO_MARKER
    goes_on: np.ndarray  # [game] after a marker


@kernel
def _plies(numbers: np.ndarray, firsts: np.ndarray, meanings: Meanings, out: Plies) -> None:
    ply = np.uint64(0)
    for game in range(len(out.markers)):
        marker, goes_on, lacking = NO_MARKER, False, np.uint64(0)
        for number in numbers[firsts[game] : firsts[game + 1]]:
            for word in range(meanings.firsts[number], meanings.firsts[number + np.uint32(1)]):
                goes_on |= marker != NO_MARKER
                if meanings.is_marker[word]:
                    marker, lacking = int(np.int64(word)), np.uint64(0)
                    continue
                out.words[ply], lacking = word, ~np.uint64(0)
                for field in range(len(out.comments)):
                    out.comments[field, ply] = len(meanings.fields)
                ply += np.uint64(1)
            given = meanings.fields[number] & lacking
            lacking ^= given
            while given:
                out.comments[np.uint64(lowest_bit(given)), ply - np.uint64(1)] = number
                given &= given - np.uint64(1)
        out.firsts[game + 1], out.markers[game], out.goes_on[game] = ply, marker, goes_on


def plies_in(tokens: Tokens, meanings: Meanings, fields: int) -> Plies:
    """Where no comment gives a field, `comments` has the number after the last."""
    sizes, games = np.diff(meanings.firsts), len(tokens.is_odd)
    room = len(tokens.numbers) if sizes.max(initial=0) < 2 else sizes[tokens.numbers].sum()
    out = Plies(
        words=np.empty(room, np.uint32),
        comments=np.empty((fields, room), np.uint32),
        firsts=np.zeros(games + 1, np.int64),
        markers=np.empty(games, np.int64),
        goes_on=np.empty(games, bool),
    )
    _plies(tokens.numbers, tokens.firsts, meanings, out)
    return out._replace(
        words=out.words[: out.firsts[-1]], comments=out.comments[:, : out.firsts[-1]]
    )
