"""Portable Game Notation, for chess and the games that borrow it. No rules are checked here."""

from plylake.ingest.readers.base import Format
from plylake.ingest.readers.pgn.movetext import LATE_COLUMNS, finish
from plylake.ingest.readers.pgn.tags import KIND, OWN_COLUMNS, USUAL_TAGS, read_pgn

PGN = Format(
    "pgn",
    KIND,
    (".pgn",),
    read_pgn,
    sparse=True,
    usual_columns=(*USUAL_TAGS, *OWN_COLUMNS),
    resumable=True,
    finish=finish,
    late_columns=LATE_COLUMNS,
)
