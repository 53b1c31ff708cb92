"""Plain text with a record on each line, in the column `line`. `#` starts a comment.

A file of bare moves may also wrap a game over lines, or have a move or two on each. Nothing marks
where a game ends, so the rules tell it: by which lines can open a game, and which can carry on the
one before.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.movetext import closing_result
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import Record, probed, sparse_chunks
from plylake.ingest.text import lines as lines_of
from plylake.rules.interface import Game
from plylake.rules.records import Reject
from plylake.rules.replay import FINISHED, Steps, replay
from plylake.support import notices
from plylake.support.errors import PlylakeError

log = notices.logger(__name__)

KIND = "text with a record on each line"
FEW_MOVES = 2  # as on a line of a score sheet, and too few to be meant as a game
NARROWEST = 30  # characters, at which a program may wrap lines
LONGEST_WORD = 6  # that wrapping at a fixed width may have cut

_TAG = re.compile(r'\[\w+ "')
_NUMBER = re.compile(r"([0-9]+)[.)](?![.…])")
_RULER = re.compile(r"[\W_]{3,}")
_COMMENT = re.compile(r"(?:^|\s)#.*")  # not the mark on a mating move


class _Reached(NamedTuple):
    """Where some legal moves lead."""

    before_last: np.ndarray
    last_action: int
    is_over: bool


class _Line(NamedTuple):
    position: int
    text: str
    result: str | None
    codes: list[int] | None  # None for a title, or anything else that is not moves
    alone: _Reached | None  # as a game of its own
    is_apart: bool  # from the moves before it, by a blank line, a comment or a title

    @property
    def number(self) -> int | None:
        return int(found[1]) if (found := _NUMBER.match(self.text[:10])) else None

    @property
    def is_short(self) -> bool:
        return self.codes is not None and len(self.codes) <= FEW_MOVES

    @property
    def is_sequel(self) -> bool:
        return not self.alone or (self.number or 0) > 1


class _Run(NamedTuple):
    """Lines that are legal as one game."""

    lines: Sequence[_Line]
    is_over: bool
    is_blocked: bool  # by a line that can neither carry it on nor is marked as another game's

    @property
    def looks_wrapped(self) -> bool:
        *full, last = (len(line.codes or ()) for line in self.lines)
        return bool(full) and max(*full, last) <= min(full) + 1


def _codes(game: Game, text: str) -> list[int] | None:
    try:
        return None if _RULER.fullmatch(text) else game.parse(text)
    except ValueError:
        return None


def _play(game: Game, codes: list[int] | None, after: _Reached | None = None) -> _Reached | None:
    if not codes:
        return None
    steps = Steps.of_lists([[after.last_action, *codes] if after else codes])
    if (played := replay(game, steps, after.before_last if after else None)).faults:
        return None
    return _Reached(
        played.states[-1:].copy(), int(played.steps.actions[-1]), played.endings[0] == FINISHED
    )


def _mended(game: Game, texts: list[str]) -> list[str]:
    """A move that a line's end cuts in two goes on the first of the lines."""
    for at in range(len(texts) - 1):
        text, following = texts[at : at + 2]
        if _codes(game, text) is None:
            for size in range(1, LONGEST_WORD):
                if _codes(game, text + following[:size]):
                    texts[at : at + 2] = text + following[:size], following[size:]
                    break
    return texts


def _lines(game: Game, records: Sequence[Record]) -> list[_Line]:
    written = pl.Series([each.fields["line"] for each in records], dtype=pl.String)
    texts, results = closing_result(game, written)
    lines: list[_Line] = []
    last = 0  # the position of the latest line of moves
    for record, text, result in zip(records, _mended(game, list(texts)), results, strict=True):
        codes = _codes(game, text)
        if codes != []:
            is_apart = record.position > last + 1
            lines.append(_Line(record.position, text, result, codes, _play(game, codes), is_apart))
        elif result and lines and not lines[-1].result:
            lines[-1] = lines[-1]._replace(result=result)
        last = record.position if codes is not None else last
    if all(line.is_apart for line in lines[1:]):  # double spacing
        return [line._replace(is_apart=not line.is_short) for line in lines]
    return lines


def _begins_a_game(line: _Line, before: _Line) -> bool:
    return bool(before.result) or line.number == 1 or (line.is_apart and not line.is_sequel)


def _runs(game: Game, lines: Sequence[_Line]) -> Iterator[_Run]:
    start, reached = 0, lines[0].alone
    for at, (before, line) in enumerate(pairwise(lines), 1):
        is_over = bool(reached and reached.is_over)
        is_open = not is_over and not _begins_a_game(line, before)
        if not (reached := _play(game, line.codes, reached) if reached and is_open else None):
            yield _Run(lines[start:at], is_over, is_blocked=is_open)
            start, reached = at, line.alone
    yield _Run(lines[start:], bool(reached and reached.is_over), is_blocked=False)


def _is_one_game(run: _Run, *, all_end_well: bool, in_paragraphs: bool) -> bool:
    """In Connect Four any line can open a game, and two short games are often legal as one."""
    if len(run.lines) == 1:
        return False
    if any(line.is_sequel for line in run.lines[1:]):
        return True
    if all(len(line.codes or ()) == 1 for line in run.lines):
        return True
    is_wide = all(len(line.text) >= NARROWEST for line in run.lines[:-1])
    if is_wide and run.lines[-1].is_short:
        return True
    is_sheet = all(line.is_short for line in run.lines)
    is_whole = run.is_over or (is_wide and in_paragraphs)
    return all_end_well and (is_sheet or (is_whole and run.looks_wrapped))


def _games(file: DataFile, runs: Sequence[_Run]) -> Iterator[Sequence[_Line]]:
    """After a wrong move, the rest of a game stays with it. Parts of it could pass for games."""
    all_end_well = not any(run.is_blocked and run.lines[0].alone for run in runs)
    in_paragraphs = len(runs) > 1 and all(run.lines[0].is_apart for run in runs[1:])
    broken: list[_Line] = []
    for run in runs:
        first = run.lines[0]
        if broken and first.alone and not first.is_short:
            yield from _closed(broken)
        is_one = _is_one_game(run, all_end_well=all_end_well, in_paragraphs=in_paragraphs)
        if broken or (run.is_blocked and (is_one or (first.is_short and not first.alone))):
            broken += run.lines
            if not run.is_blocked:
                yield from _closed(broken)
        elif is_one:
            yield run.lines
        else:
            if all_end_well and run.looks_wrapped:
                log.warning(
                    "%s: lines %d to %d are read as a game each. If they are one, put it on one "
                    "line. If not, a blank line between games says so.",
                    *(file.name, first.position, run.lines[-1].position),
                )
            yield from ([line] for line in run.lines)


def _closed(broken: list[_Line]) -> list[list[_Line]]:
    """Empties `broken`. Words after its last move are no part of the game."""
    end = max(at for at, line in enumerate(broken, 1) if line.codes)
    parts = [broken[:end], *([line] for line in broken[end:])]
    broken.clear()
    return parts


def _transcripts(
    file: DataFile, game: Game, given: Iterable[Record | Reject]
) -> list[Record | Reject]:
    """A record for each game, with `line` and `result`, at the position of its first line."""
    records: list[Record] = []
    found: list[Record | Reject] = []
    for count, each in enumerate(given):
        if count == limits.TRANSCRIPT_LINES:
            raise PlylakeError(
                f"{file.name} has more than {count:,} lines, which is the limit for bare moves. "
                "Divide it, or ingest it with a mapping."
            )
        if isinstance(each, Reject):
            found.append(each)
        # In another format, a line here and there may happen to read as an opening.
        elif _TAG.match(each.fields["line"]):
            raise PlylakeError(f"{file.name} does not hold bare moves: it has tags.")
        else:
            records.append(each)
    lines = _lines(game, records)
    for parts in _games(file, list(_runs(game, lines))) if lines else ():
        text = " ".join(line.text for line in parts)
        fields = {"line": text, "result": parts[-1].result}
        found.append(Record(parts[0].position, fields, len(text)))
    return sorted(found, key=lambda each: each.position)


@dataclass(frozen=True, kw_only=True)
class OfGames(Options):
    """Makes each record a whole game, on however many lines it is written."""

    game: Game


def _records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    for line in lines_of(file, options.encoding):
        if line.fault:
            yield Reject(line.number, line.fault)
        # A spreadsheet may have quoted the line.
        elif text := _COMMENT.sub("", line.text).strip().strip('"'):
            yield Record(line.number, {"line": text}, len(text))


def _read(file: DataFile, options: Options) -> Iterator[Chunk]:
    records = probed(file, _records(file, options), KIND)
    if isinstance(options, OfGames):
        return sparse_chunks(file, probed(file, _transcripts(file, options.game, records), KIND))
    return sparse_chunks(file, records, on_lines=True)


LINES = Format("lines", KIND, (".txt",), _read, resumable=True)
