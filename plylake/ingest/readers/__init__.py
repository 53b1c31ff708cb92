"""Readers, one per file format."""

from plylake.ingest.readers.base import Format
from plylake.ingest.readers.boards import BOARDS
from plylake.ingest.readers.delimited import CSV, TSV
from plylake.ingest.readers.ggf import GGF
from plylake.ingest.readers.json import JSON, JSONL
from plylake.ingest.readers.lines import LINES
from plylake.ingest.readers.mat import MAT
from plylake.ingest.readers.parquet import PARQUET
from plylake.ingest.readers.pgn import LICHESS, PGN
from plylake.ingest.readers.wof import WOF
from plylake.ingest.readers.wthor import WTHOR
from plylake.ingest.readers.xlogfile import XLOGFILE
from plylake.ingest.readers.xlsx import XLSX

_GENERAL = (CSV, TSV, JSON, JSONL, PARQUET, XLSX, XLOGFILE, LINES)
_OF_GAMES = (PGN, GGF, WTHOR, WOF, MAT, BOARDS, LICHESS)
FORMATS: dict[str, Format] = {each.name: each for each in (*_GENERAL, *_OF_GAMES)}
