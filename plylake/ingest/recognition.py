"""Which mappings a file may be for, by its format, its name, its columns and how it begins."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from plylake.ingest.file_reader import FileReader, Plan
from plylake.ingest.files import DataFile
from plylake.ingest.formats import patterns_of
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.readers.base import column_key
from plylake.ingest.text import pieces
from plylake.support.errors import PlylakeError

SIGNED_CHARACTERS = 2**16  # at a file's start, in which a `signature` is looked for


class Candidate(NamedTuple):
    name: str  # as --mapping takes it
    mapping: Mapping
    tier: int = 0  # of those that fit, the lowest is meant
    age: int = 0  # how many of its source's saved copies were used after it

    def outdates(self, other: "Candidate") -> bool:
        """Whether it is a later edit of the same mapping."""
        own, theirs = self.mapping, other.mapping
        return self.age < other.age and (own.source, own.per) == (theirs.source, theirs.per)


@dataclass
class Fit:
    candidate: Candidate
    is_named: bool  # the file is named as the mapping's are
    columns: frozenset[str]  # of the file's own, that the mapping uses
    signature: int  # 1 if the file has the mapping's, -1 if not, 0 if there is none
    error: PlylakeError | None = None  # why the mapping cannot read the file

    @property
    def is_likely(self) -> bool:
        return not self.error and (self.is_named or bool(self.columns))

    @property
    def rank(self) -> tuple[bool, int, int]:
        """The best is the lowest."""
        return not self.is_likely, self.candidate.tier, -self.signature


def _signature(file: DataFile, mapping: Mapping) -> int:
    if not mapping.signature:
        return 0
    with suppress(PlylakeError):  # it is not text
        start = next(pieces(file, mapping.encoding))[:SIGNED_CHARACTERS]
        return 1 if re.search(mapping.signature, start) else -1
    return -1


def _fit(file: DataFile, candidate: Candidate) -> Fit:
    mapping = candidate.mapping
    is_named = any(map(file.matches, patterns_of(mapping.format)))
    try:
        reader = FileReader(Plan(file, file.name), mapping)
    except PlylakeError as error:
        return Fit(candidate, is_named, frozenset(), 0, error)
    # A reader's own columns say nothing of the file.
    columns = set(reader.first.rows.columns if reader.first else ())
    columns -= {x for x in columns if x.startswith("_") or x in reader.format.derived_columns}
    used = mapping.wanted.intersection(map(column_key, columns))
    return Fit(candidate, is_named, used, _signature(file, mapping))


def fits_of(file: DataFile, candidates: Iterable[Candidate]) -> list[Fit]:
    """The best first."""
    fits = (_fit(file, each) for each in candidates)
    return sorted(fits, key=lambda each: (each.rank, -len(each.columns)))
