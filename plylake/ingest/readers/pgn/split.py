"""Finding where each game begins.

There is a quick way through *regular* text, which is laid out as sites do it: a line for each tag,
then one for all the moves. Any other text is gone through line by line. There a tag after moves
begins a game even inside a comment, so that one lost brace costs one game.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.chunks import CHUNK_CHARACTERS
from plylake.ingest.readers.pgn.scanner import strings
from plylake.ingest.text import LONG_LINE, numbered_blocks
from plylake.support.jit import helper, kernel

_MOST_NAMES = 64
_BEGIN, _END, _QUOTE, _SPACE, _PERCENT, _SEMICOLON, _TILDE = b'[]" %;~'
_IS_LETTER = np.array([chr(byte).isalpha() and byte < 128 for byte in range(256)])

TAG_NAME = r"[A-Za-z0-9_][A-Za-z0-9_+#=:-]*"
TERMINATOR = r"(?:^|[\s})])(?:1-0|0-1|1/2-1/2|½-½|\*)$"

_OPENING = rf'\[\s*{TAG_NAME}\s*"'
_TAG = rf'{_OPENING}(?:[^"\\]|\\.)*"\s*\]'
_TEXT, _IS_TAG = pl.col("text"), pl.col("is_tag")


class Regular(NamedTuple):
    tags: dict[str, pl.Series]  # by name, as written, and null where a game has none
    movetext: pl.Series
    lines: np.ndarray  # [game] its first. The last entry is where the text that is left begins
    last_line: int  # of these games
    left: bytes


class _Found(NamedTuple):
    cuts: np.ndarray  # line l has its value or its moves from cuts[2l + 1] to cuts[2l + 2]
    pieces: np.ndarray  # [name, game] 2l + 1, or 0 if it has none. Name 0 stands for the moves
    names: np.ndarray  # [name] where it starts and ends in the text
    lines: np.ndarray  # [game] its first


@helper
def _is_name(text: np.ndarray, start: int, end: int, known: np.ndarray) -> bool:
    same: bool = known[1] - known[0] == end - start
    for at in range(end - start if same else 0):
        same &= text[start + at] == text[known[0] + at]
    return same


@helper
def _name(text: np.ndarray, start: int, end: int, names: np.ndarray) -> int:
    """Its number, or 0 if there is no room for it."""
    for name in range(1, len(names)):
        if not names[name, 1]:
            names[name, 0], names[name, 1] = start, end
        if _is_name(text, start, end, names[name]):
            return name
    return 0


@helper
def _after_the_name(text: np.ndarray, start: int, end: int) -> int:
    """Or 0, unless the line is one whole tag."""
    at = start + 1
    while at < end and _IS_LETTER[text[at]]:
        at += 1
    if at == start + 1 or at + 4 > end or text[at] != _SPACE or text[at + 1] != _QUOTE:
        return 0
    closing = at + 1
    while closing + 1 < end and not (text[closing] == _QUOTE and text[closing + 1] == _END):
        closing += 1
    return at if closing + 2 == end else 0


@helper
def _are_moves(first: int, last: int) -> bool:
    """Whether a line with these ends is no remark, ends in no tag and needs no trimming."""
    is_trimmed = _SPACE < first <= _TILDE and _SPACE < last <= _TILDE
    return is_trimmed and first not in (_BEGIN, _PERCENT, _SEMICOLON) and last != _END


@kernel
def _find(text: np.ndarray, ends: np.ndarray, found: _Found) -> int:
    """How many games begin in the text, or 0 if it is not regular."""
    games, has_moves = 0, True
    for line, end in enumerate(ends):
        start, name = ends[line - 1] + 1 if line else 0, 0
        if start < end and text[start] == _BEGIN:
            at = _after_the_name(text, start, end)
            name = _name(text, start + 1, at, found.names) if at else 0
            if not name:
                return 0
            if has_moves:
                found.lines[games] = line
                games, has_moves = games + 1, False
            start, end = at + 2, end - 2
        else:
            while start < end and text[start] == _SPACE:
                start += 1
            if start < end and (has_moves or not _are_moves(text[start], text[end - 1])):
                return 0
            has_moves |= start < end
        found.cuts[2 * line + 1], found.cuts[2 * line + 2] = start, end
        if name or start < end:
            if found.pieces[name, games - 1]:
                return 0
            found.pieces[name, games - 1] = 2 * line + 1
    return games


def regular_games(text: bytes, *, is_last: bool) -> Regular | None:
    """Unless the text is a file's last, its last game is left, since that may go on."""
    if not text.startswith(b"[") or b"\0" in text:
        return None
    codes = np.frombuffer(text, np.uint8)
    ends = np.append(np.flatnonzero(codes == ord("\n")), len(text))
    room = len(ends) // 2 + 2
    found = _Found(
        cuts=np.zeros(2 * len(ends) + 1, np.int64),
        pieces=np.zeros((1 + _MOST_NAMES, room), np.uint32),
        names=np.zeros((1 + _MOST_NAMES, 2), np.int64),
        lines=np.full(room, len(ends)),
    )
    games = _find(codes, ends, found) - (not is_last)
    if games < 1 or not found.pieces[0, games - 1]:
        return None
    lines, pieces = found.lines[: games + 1], found.pieces[:, :games]
    starts = np.append(0, ends + 1)[lines]
    places = {
        text[start:end].decode(): pl.Series(each)
        for (start, end), each in zip(found.names[1:], pieces[1:], strict=True)
        if each.any()
    }
    if len(set(map(str.lower, places))) < len(places) or max(np.diff(starts)) > limits.RECORD_BYTES:
        return None
    found.cuts[0] = found.cuts[1]  # so that piece 0 is empty, and with that null
    values = pl.Series(strings(codes, found.cuts)).replace("", None)
    tags = {name: values[each] for name, each in places.items()}
    last_line = int(pieces[0, -1]) // 2
    return Regular(tags, values[pl.Series(pieces[0])], lines, last_line, text[starts[-1] :])


def _batches(file: DataFile, encoding: str | None) -> Iterator[tuple[int, list[bytes], bool]]:
    """The number of a line, whole lines from that one on, and whether they are the last."""
    held: list[bytes] = []
    size, first = 0, 1
    for number, block in numbered_blocks(file, encoding):
        # The first batch is read and mapped before any worker can start.
        most = CHUNK_CHARACTERS // 8 if first == 1 else CHUNK_CHARACTERS * 3 // 2
        if size >= most or (number == file.passed_over.stop and held):
            yield first, held, False
            held, size, first = [], 0, number
        held.append(block.encode())
        size += len(block)
    yield first, held, True


def _unglued(lines: pl.DataFrame) -> pl.DataFrame:
    """Tags share a line in one-line games, and where files with no last line end were joined."""
    glued = (
        pl.when(_IS_TAG).then(_TEXT.str.contains(r'"\]\s*\S')).otherwise(_TEXT.str.ends_with('"]'))
    )
    if not lines.select(glued.any()).item():
        return lines
    parted = pl.when(glued).then(_TEXT.str.replace_all(_TAG, "\n$0\n")).otherwise(_TEXT)
    return _tidied(lines.with_columns(parted.str.split("\n")).explode("text"))


def _tidied(lines: pl.DataFrame) -> pl.DataFrame:
    is_remark = _TEXT.str.contains(r"^[%;][^}\x00]*$")
    return (
        lines.with_columns(_TEXT.str.strip_chars())
        .filter(_TEXT != "", ~is_remark)
        .with_columns(is_tag=_TEXT.str.contains(f"^{_OPENING}"))
    )


def _again(test: pl.Expr, run: pl.Series) -> pl.Expr:
    """Whether a line passes the test, and so did an earlier one of its run."""
    passed = pl.when(test).then(run)
    return (passed == passed.forward_fill().shift()).fill_null(False)


def _untagged_starts(lines: pl.DataFrame, run: pl.Series) -> pl.Series:
    """The lines that follow a result, or that number a first move again."""
    last, goes_on = _TEXT.shift(), (~_IS_TAG & ~_IS_TAG.shift()).fill_null(False)
    if not (none := lines.select(goes_on).to_series()).any():
        return none
    move_one = _again(_TEXT.str.contains(r"^1\.\s*[^.\s]"), run)
    is_over = last.str.contains(TERMINATOR) | move_one
    begins = pl.lit(found := lines.select((goes_on & is_over).fill_null(False)).to_series())
    if found.any():
        last_brace = _TEXT.str.extract(r"([{}])[^{}]*$").forward_fill().shift().over(run)
        in_comment = last_brace.eq_missing("{") | last.str.contains(r";[^}]*$")
        opens = last.str.contains(r"\(\s*(?:\{[^}]*\}\s*)*$")
        begins &= ~in_comment & ~opens & ~_TEXT.str.starts_with(")")
    return lines.select(begins).to_series()


def _numbered(lines: pl.DataFrame) -> pl.DataFrame:
    # A damaged tag among sound ones must not cut its game in two.
    among_tags = _IS_TAG.shift(fill_value=False) & _IS_TAG.shift(-1, fill_value=False)
    is_damaged = _TEXT.str.starts_with("[") | _TEXT.str.contains("\0", literal=True)
    lines = lines.with_columns(_IS_TAG | (among_tags & is_damaged))
    first_tag = lines.select(_IS_TAG & ~_IS_TAG.shift(fill_value=False)).to_series()
    run = first_tag.cum_sum()
    event_again = _again(_TEXT.str.starts_with("[Event "), run)
    begins = event_again | first_tag | _untagged_starts(lines, run)
    return lines.with_columns(game=begins.cum_sum().set_sorted())


def _from_line(number: int, text: bytes) -> pl.DataFrame:
    """Those that say something. Polars's own split takes five times as long."""
    codes = np.frombuffer(text, np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(codes == ord("\n")) + 1, [len(text)]])
    lines = pl.Series("text", strings(codes, starts)).to_frame()
    return _unglued(_tidied(lines.with_columns(line=pl.int_range(pl.len()) + number)))


def _regular(held: pl.DataFrame, number: int, batch: list[bytes], is_last: bool) -> Regular | None:
    """With the file's numbers for its lines. The held ones are all in its first game."""
    begun = "".join(f"{each}\n" for each in held["text"]).encode()
    games = regular_games(b"".join([begun, *batch]), is_last=is_last)
    if games is None or games.lines[1] < len(held):
        return None

    def in_the_file(line: int) -> int:
        return held["line"][line] if line < len(held) else line - len(held) + number

    lines = np.append(in_the_file(0), games.lines[1:] - len(held) + number)
    return games._replace(lines=lines, last_line=in_the_file(games.last_line))


def whole_games(file: DataFile, encoding: str | None) -> Iterator[Regular | pl.DataFrame]:
    """Some at a time. A frame has the `line` number, `text` and `is_tag` of lines, by `game`."""
    held = _from_line(1, b"")
    for number, batch, is_last in _batches(file, encoding):
        if games := _regular(held, number, batch, is_last):
            yield games
            held = _from_line(int(games.lines[-1]), games.left)
            continue
        lines = _numbered(pl.concat([held, _from_line(number, b"".join(batch))]).rechunk())
        if not is_last and len(lines):
            start = int((lines["game"] < lines["game"][-1]).sum())
            held, lines = lines[start:].drop("game"), lines[:start]
            if held["text"].str.len_bytes().sum() > limits.RECORD_BYTES:
                is_tag = held["is_tag"][-1]
                held = held.head(1).with_columns(text=pl.lit(LONG_LINE), is_tag=is_tag)
        if len(lines):
            yield lines
