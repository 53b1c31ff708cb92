"""Readers, one per file format."""

from plylake.ingest.readers.base import Format
from plylake.ingest.readers.delimited import CSV, TSV
from plylake.ingest.readers.ggf import GGF
from plylake.ingest.readers.json import JSON, JSONL
from plylake.ingest.readers.lines import LINES
from plylake.ingest.readers.parquet import PARQUET
from plylake.ingest.readers.pgn import PGN
from plylake.ingest.readers.wof import WOF
from plylake.ingest.readers.wthor import WTHOR
from plylake.ingest.readers.xlogfile import XLOGFILE
from plylake.ingest.readers.xlsx import XLSX

FORMATS: dict[str, Format] = {
    each.name: each
    for each in (CSV, TSV, JSON, JSONL, PARQUET, XLSX, PGN, GGF, XLOGFILE, LINES, WTHOR, WOF)
}
