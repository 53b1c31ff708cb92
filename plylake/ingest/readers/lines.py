"""Plain text with a record on each line, in the column `line`. `#` starts a comment."""

import re
from collections.abc import Iterator

from plylake.games.records import Reject
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import Record, probed, sparse_chunks
from plylake.ingest.text import lines

KIND = "text with a record on each line"

_COMMENT = re.compile(r"(?:^|\s)#.*")  # not the mark on a mating move


def _records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    for line in lines(file, options.encoding):
        if line.fault:
            yield Reject(line.number, line.fault)
        # A spreadsheet may have quoted the line.
        elif text := _COMMENT.sub("", line.text).strip().strip('"'):
            yield Record(line.number, {"line": text}, len(text))


def _read(file: DataFile, options: Options) -> Iterator[Chunk]:
    return sparse_chunks(file, probed(file, _records(file, options), KIND), on_lines=True)


LINES = Format("lines", KIND, (".txt",), _read, resumable=True)
