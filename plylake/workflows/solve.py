"""The exact score of each position in a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from plylake.games import CONNECT_FOUR
from plylake.games.interface import OVER
from plylake.games.replay import Steps, replay
from plylake.ingest import text
from plylake.ingest.files import DataFile, find_files
from plylake.search.connect_four.batch import final_positions, scores
from plylake.support import progress
from plylake.support.errors import PlylakeError

LINES_PER_REPLAY = 10_000

# Columns may not be spaced out here, since a last one could not be told from a score.
_LINE = re.compile(r"(?P<position>[^\s,;]+)(?:[\s,;]+[-+]?[0-9]+)?")
_HEADER = "position,score"


@dataclass(frozen=True)
class Solved:
    line: int  # in the file, from 1
    position: str  # the columns played
    score: int  # for the side to move: 0 for a draw, else ±(22 - the winner's stones at the end)


def _refusal(file: DataFile, line: int, cause: str) -> PlylakeError:
    return PlylakeError(f"{file.name}, line {line}: {cause}. Correct or remove the line.")


def _one_file(path: Path) -> DataFile:
    if path.is_dir():
        raise PlylakeError(f"{path} is not a file.")
    files = find_files([path], ["*"])
    if len(files) != 1:
        raise PlylakeError(f"{path} stands for {len(files)} files. Give one.")
    return files[0]


def _written(file: DataFile) -> Iterator[tuple[int, str, list[int]]]:
    """Each position's line, text and actions."""
    for line in text.lines(file):
        if line.fault:
            raise _refusal(file, line.number, line.fault)
        content = line.text.partition("#")[0].strip()
        if content in ("", _HEADER):
            continue
        found = _LINE.fullmatch(content)
        if not found:
            expected = "columns run together, such as 4453, and at most a score after them"
            raise _refusal(file, line.number, f"expected {expected}, found {text.excerpt(content)}")
        try:
            yield line.number, found["position"], CONNECT_FOUR.parse(found["position"])
        except ValueError as error:
            raise _refusal(file, line.number, str(error)) from None


def _checked(file: DataFile, lines: tuple[int, ...], games: tuple[list[int], ...]) -> np.ndarray:
    replayed = replay(CONNECT_FOUR, Steps.of_lists(games))
    for index, fault in replayed.faults.items():
        raise _refusal(file, lines[index], fault)
    positions = final_positions(replayed)
    for index in np.flatnonzero(positions["actor"] == OVER).tolist():
        raise _refusal(file, lines[index], "the game is already over")
    return positions


def solve(game: str, file: str | Path) -> list[Solved]:
    """Solve each position in `file`, in its order. Every line is checked before any is solved."""
    if game != CONNECT_FOUR.name:
        raise PlylakeError(f"There is no solver for {game!r}. Choose from: {CONNECT_FOUR.name}.")
    source = _one_file(Path(file))
    written, names, positions = _written(source), [], []
    while batch := list(islice(written, LINES_PER_REPLAY)):
        lines, texts, games = zip(*batch, strict=True)
        positions.append(_checked(source, lines, games))
        names += list(zip(lines, texts, strict=True))
    if not names:
        raise PlylakeError(f"{source.name} has no positions. Write one a line, such as 4453.")
    with progress.task(f"Solving {source.name}", len(names)) as advance:
        exact = scores(np.concatenate(positions), advance).tolist()
    return [Solved(*name, score) for name, score in zip(names, exact, strict=True)]
