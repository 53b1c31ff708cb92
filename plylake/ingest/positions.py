"""A file with a position on each line. A wrong line stops the whole file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from plylake.ingest import text
from plylake.ingest.files import DataFile, find_files
from plylake.rules.interface import Game
from plylake.rules.replay import Steps, final_positions, replay
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices

LINES_PER_REPLAY = 10_000
_HEADER = "position,"  # as --csv prints it


def refusal(file: DataFile, line: int, cause: object) -> PlylakeError:
    return PlylakeError(f"{file.name}, line {line}: {cause}. Correct or remove the line.")


def one_file(path: Path) -> DataFile:
    if path.is_dir():
        raise PlylakeError(f"{path} is not a file.")
    files = find_files([path], ["*"])
    if len(files) != 1:
        raise PlylakeError(f"{path} stands for {len(files)} files. Give one.")
    return files[0]


def contents(file: DataFile) -> Iterator[tuple[int, str]]:
    """Each line's number and text, without comments."""
    for line in text.lines(file):
        if line.fault:
            raise refusal(file, line.number, line.fault)
        content = line.text.partition("#")[0].strip()
        if content and not content.startswith(_HEADER):
            yield line.number, content


def after_moves(
    game: Game, file: DataFile, lines: Sequence[int], games: Sequence[list[int]]
) -> np.ndarray:
    """[game] The position after its last move. Each has a move or more."""
    positions = [game.start()[:0]]
    for part in slices(len(games), LINES_PER_REPLAY):
        replayed = replay(game, Steps.of_lists(games[part]))
        for index, fault in replayed.faults.items():
            raise refusal(file, lines[part][index], fault)
        positions.append(final_positions(game, replayed))
    return np.concatenate(positions, dtype=game.state)
