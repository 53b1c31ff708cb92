"""Finding where each game begins.

Text that is not `regular` is gone through line by line. There a tag after moves begins a game even
inside a comment, so that one lost brace costs one game.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.chunks import CHUNK_CHARACTERS
from plylake.ingest.readers.pgn.regular import Regular, Text
from plylake.ingest.readers.pgn.scanner import strings
from plylake.ingest.text import LONG_LINE, numbered_blocks
from plylake.support.texts import count_lines

TAG_NAME = r"[A-Za-z0-9_][A-Za-z0-9_+#=:-]*"
TERMINATOR = r"(?:^|[\s})])(?:1-0|0-1|1/2-1/2|½-½|\*)$"

_OPENING = rf'\[\s*{TAG_NAME}\s*"'
_TAG = rf'{_OPENING}(?:[^"\\]|\\.)*"\s*\]'
_TEXT, _IS_TAG = pl.col("text"), pl.col("is_tag")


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


class _Left(NamedTuple):
    """The game that regular text ends with. It is tidied only if what follows is not regular."""

    line: int
    text: bytes


Games = Regular | pl.DataFrame
_Held = _Left | pl.DataFrame  # the lines of a game that may go on


class _Batch:
    """The held lines, and then those from `number` on."""

    def __init__(self, held: _Held, number: int, room: int) -> None:
        if isinstance(held, _Left):
            begun, numbers = held.text, held.line + np.arange(count_lines(held.text))
        else:
            begun = "".join(f"{x}\n" for x in held["text"]).encode()
            numbers = held["line"].to_numpy()
        self._held, self._numbers, self._number, self._start = held, numbers, number, len(begun)
        self.text = Text(len(begun) + room)
        self.text.add(begun)

    def _in_the_file(self, line: int) -> int:
        held = len(self._numbers)
        return int(self._numbers[line]) if line < held else line - held + self._number

    def _regular(self, is_last: bool) -> Regular | None:
        """With the file's numbers for its lines. The held ones are all in its first game."""
        games, held = self.text.regular_games(is_last=is_last), len(self._numbers)
        if games is None or games.lines[1] < held:
            return None
        lines = np.append(self._in_the_file(0), games.lines[1:] - held + self._number)
        return games._replace(lines=lines, last_line=self._in_the_file(games.last_line))

    def games(self, *, is_last: bool) -> Generator[Games, None, _Held]:
        """It uses the batch up, and returns the lines to be held for the next."""
        if games := self._regular(is_last):
            yield games
            return _Left(int(games.lines[-1]), games.left)
        held = _from_line(*self._held) if isinstance(self._held, _Left) else self._held
        own = _from_line(self._number, self.text.after(self._start))
        del self.text  # or it would be in memory twice while it waits
        lines = _numbered(pl.concat([held, own]).rechunk())
        if not is_last and len(lines):
            start = int((lines["game"] < lines["game"][-1]).sum())
            held, lines = lines[start:].drop("game"), lines[:start]
            if held["text"].str.len_bytes().sum() > limits.RECORD_BYTES:
                is_tag = held["is_tag"][-1]
                held = held.head(1).with_columns(text=pl.lit(LONG_LINE), is_tag=is_tag)
        if len(lines):
            yield lines
        return held


def whole_games(file: DataFile, encoding: str | None) -> Iterator[Games]:
    """Some at a time. A frame has the `line` number, `text` and `is_tag` of lines, by `game`."""
    batch: _Batch | None = None
    for number, block in numbered_blocks(file, encoding, pieces=4):
        # The first is read and mapped before any worker can start. Each costs 25 ms, however small.
        if batch is None:
            batch = _Batch(_Left(1, b""), 1, max(len(block), CHUNK_CHARACTERS // 32))
        elif len(block) > batch.text.room or number == file.passed_over.stop:
            held = yield from batch.games(is_last=False)
            batch = _Batch(held, number, max(len(block), 7 * CHUNK_CHARACTERS // 2))
        batch.text.add(block)
    if batch:
        yield from batch.games(is_last=True)
