"""Draft a mapping: a built-in one to extend if the file is of its kind, or else a guess."""

import os
from contextlib import suppress
from pathlib import Path

import yaml

from plylake.ingest.corpora import built_in_corpora, source_named_for
from plylake.ingest.drafting.guess import Keys, guess_mapping
from plylake.ingest.drafting.sample import read_sample
from plylake.ingest.files import DataFile, find_files
from plylake.ingest.formats import FORMATS
from plylake.ingest.mapping.spec import checked_encoding
from plylake.ingest.read_file import Candidate, fits_of
from plylake.ingest.readers.base import Options
from plylake.ingest.stream import Stream
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import checked_name


def _comment(text: str) -> str:
    return "# " + "".join(each if each.isprintable() else " " for each in text) + "\n"


def _extension(file: DataFile, game: str | None, encoding: str | None) -> Keys | None:
    candidates = [
        Candidate(name, corpus.mappings[0].with_encoding(encoding))
        for name, corpus in built_in_corpora().items()
        if len(corpus.mappings) == 1  # no other can be extended
    ]
    fits = [each for each in fits_of(file, candidates) if each.is_likely]
    for fit in sorted(fits, key=lambda each: each.candidate.mapping.game != game):
        name, mapping, *_ = fit.candidate
        with suppress(PlylakeError):  # it lacks a column
            Stream(mapping.model_copy(update={"join": []}), [file], [file]).check()
            return {"extends": name} | ({} if game in (None, mapping.game) else {"game": game})
    return None


def draft(
    file: str | os.PathLike[str], *, game: str | None = None, encoding: str | None = None
) -> str:
    """A mapping in YAML, guessed from the names and values of the file's first records."""
    if game is not None:
        checked_name(game, "a game")
    patterns = [f"*{suffix}" for each in FORMATS.values() for suffix in each.suffixes]
    if not (files := find_files([Path(file)], patterns)):
        raise PlylakeError(f"Nothing under {file} is in a format that plylake reads.")
    first, notes = files[0], []
    own = {"source": source_named_for(Path(first.plain_name))}
    own |= {"encoding": checked_encoding(encoding)} if encoding else {}
    if not (keys := _extension(first, game, encoding)):
        keys, unused = guess_mapping(read_sample(first, Options(encoding)), game, own["source"])
        notes = [f"  {each.reference}, such as {excerpt(each.example)}" for each in unused]
    text = _comment(f"Drafted from {first.name}. Every line is a guess, so check it.")
    text += str(yaml.safe_dump(keys | own, sort_keys=False, allow_unicode=True, width=100))
    if "telemetry:" in text:
        text += _comment("List under not_features any telemetry that gives away the result.")
    return text + "".join(map(_comment, ["Not used:", *notes] if notes else []))
