"""Plain text with a record on each line, in the column `line`. `#` starts a comment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import Record, probed, sparse_chunks
from plylake.ingest.text import lines
from plylake.ingest.transcripts import transcripts
from plylake.rules.interface import Game
from plylake.rules.records import Reject

KIND = "text with a record on each line"

_COMMENT = re.compile(r"(?:^|\s)#.*")  # not the mark on a mating move


@dataclass(frozen=True, kw_only=True)
class OfGames(Options):
    """Makes each record a whole game, on however many lines it is written."""

    game: Game


def _records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    for line in lines(file, options.encoding):
        if line.fault:
            yield Reject(line.number, line.fault)
        # A spreadsheet may have quoted the line.
        elif text := _COMMENT.sub("", line.text).strip().strip('"'):
            yield Record(line.number, {"line": text}, len(text))


def _read(file: DataFile, options: Options) -> Iterator[Chunk]:
    records = probed(file, _records(file, options), KIND)
    if isinstance(options, OfGames):
        return sparse_chunks(file, probed(file, transcripts(file, options.game, records), KIND))
    return sparse_chunks(file, records, on_lines=True)


LINES = Format("lines", KIND, (".txt",), _read, resumable=True)
