"""Draft a mapping from a sample file."""

import os
import re
from pathlib import Path

import yaml

from plylake.ingest.corpora import source_named_for
from plylake.ingest.drafting.guess import guess_mapping
from plylake.ingest.drafting.sample import read_sample
from plylake.ingest.files import DataFile, find_files
from plylake.ingest.formats import FORMATS, format_of
from plylake.ingest.text import excerpt, pieces
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import checked_name

# Formats whose columns are always the same, and the corpus that maps them.
BUILT_IN_FOR = {"pgn": "pgn", "ggf": "ggf", "mat": "mat", "xlogfile": "nethack", "wthor": "wthor"}
_LICHESS_JSON = re.compile(r'(?=.*"createdAt")(?=.*"perf")(?=.*"players": ?\{ ?"white")')


def _comment(text: str) -> str:
    return "# " + "".join(each if each.isprintable() else " " for each in text) + "\n"


def _kind_of_pgn(file: DataFile, game: str | None) -> str:
    start = next(pieces(file))
    if game == "othello" or re.search(r'\[Result "(\d\d ?[-:–] ?\d+|\d ?[-:–] ?\d\d)"', start):
        return "othello_pgn"
    return "lichess" if '[Site "https://lichess.org/' in start else "pgn"


def draft(file: str | os.PathLike[str], *, game: str | None = None) -> str:
    """A mapping in YAML, guessed from the names and values of the file's first records."""
    if game is not None:
        checked_name(game, "a game")
    patterns = [f"*{suffix}" for each in FORMATS.values() for suffix in each.suffixes]
    if not (files := find_files([Path(file)], patterns)):
        raise PlylakeError(f"Nothing under {file} is in a format that plylake reads.")
    source, form = source_named_for(Path(files[0].plain_name)), format_of(files[0], None)
    heading = _comment(f"Drafted from {files[0].name}. Every line is a guess, so check it.")
    base = BUILT_IN_FOR.get(form.name)
    base = _kind_of_pgn(files[0], game) if base == "pgn" else base
    if form.name == "jsonl" and _LICHESS_JSON.match(next(pieces(files[0]), "")):
        base = "lichess"
    if base:
        return heading + yaml.safe_dump({"extends": base, "source": source}, sort_keys=False)
    sample = read_sample(files[0], form)
    keys, unused = guess_mapping(sample, game, source)
    text = yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, width=100)
    notes = [_comment(f"  {each.reference}, such as {excerpt(each.example)}") for each in unused]
    if "telemetry:" in text:
        text += _comment("List under not_features any telemetry that gives away the result.")
    return heading + text + "".join(["# Not used:\n", *notes] if notes else [])
