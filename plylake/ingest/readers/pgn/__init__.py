"""Portable Game Notation, for chess and the games that borrow it."""

from plylake.ingest.readers.base import Format
from plylake.ingest.readers.pgn.movetext import LATE_COLUMNS, finish
from plylake.ingest.readers.pgn.tags import DERIVED_COLUMNS, KIND, USUAL_TAGS, read_pgn

PGN = Format(
    "pgn",
    KIND,
    (".pgn",),
    read_pgn,
    sparse=True,
    usual_columns=(*USUAL_TAGS, *DERIVED_COLUMNS, "movetext"),
    derived_columns=DERIVED_COLUMNS,
    resumable=True,
    finish=finish,
    late_columns=LATE_COLUMNS,
)
