"""Draft a mapping from a sample file."""

import os
from pathlib import Path

from plylake.ingest.drafting.drafted import drafted
from plylake.ingest.files import find_files
from plylake.ingest.formats import FORMATS
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import checked_name


def draft(
    file: str | os.PathLike[str], *, game: str | None = None, encoding: str | None = None
) -> str:
    """A mapping in YAML, guessed from the names and values of the file's first records."""
    if game is not None:
        checked_name(game, "a game")
    patterns = [f"*{suffix}" for each in FORMATS.values() for suffix in each.suffixes]
    if not (files := find_files([Path(file)], patterns)):
        raise PlylakeError(f"Nothing under {file} is in a format that plylake reads.")
    return drafted(files[0], game, encoding)
