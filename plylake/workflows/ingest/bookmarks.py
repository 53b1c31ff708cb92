"""How far each file has been read, so that an interrupted or a growing one is read on from there.

Bookmarks live beside the source's key index. Losing them costs a second reading, which finds
duplicates.
"""

from collections import Counter
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel, ValidationError
from xxhash import xxh3_128

from plylake.ingest.files import DataFile
from plylake.ingest.pieces import Place
from plylake.ingest.stream import Stream
from plylake.warehouse.keys import KeyIndex

BLOCK_BYTES = 2**20


class Content(BaseModel):
    size: int
    status: tuple[int, ...]  # if this is the same, so is the content
    digest: str


class Bookmark(BaseModel):
    content: Content
    settings: str  # a digest of all else that decides what the records become
    place: Place
    before: dict[str, int]  # what a second reading would count before the last record
    at_last: dict[str, int]
    # By table, the keys of the rows that may change if the file grows.
    provisional: dict[str, list[int]]


@dataclass
class Marked:
    """A file in this run. `earlier` is its bookmark, if it still begins as it did then."""

    name: str  # of its bookmark
    content: Content
    settings: str
    earlier: Bookmark | None
    counts: Counter[str] = field(default_factory=Counter)
    unconfirmed: dict[str, set[int]] = field(default_factory=dict)  # provisional, and not yet seen

    @property
    def is_alike(self) -> bool:
        """Whether its records up to the bookmark would become what they did."""
        return self.earlier is not None and self.earlier.settings == self.settings

    @property
    def has_grown(self) -> bool:
        return self.earlier is not None and self.earlier.content.size < self.content.size

    @property
    def is_done(self) -> bool:
        return (
            bool(self.earlier and self.earlier.place.is_end)
            and self.is_alike
            and not self.has_grown
        )


def _digest(*parts: object) -> str:
    return xxh3_128(repr(parts).encode(errors="replace")).hexdigest()


def _status(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _content(path: Path, earlier: Content | None) -> tuple[Content, bool]:
    """What the file holds now, and whether that begins with what it held."""
    status = _status(path)
    if earlier and earlier.status == status:
        return earlier, True
    size, digest, digests = status[0], xxh3_128(), {}
    with path.open("rb") as file:
        for end in (min(earlier.size if earlier else 0, size), size):
            while block := file.read(min(BLOCK_BYTES, end - file.tell())):
                digest.update(block)
            digests[end] = digest.hexdigest()
    begins_alike = earlier is not None and digests.get(earlier.size) == earlier.digest
    return Content(size=size, status=status, digest=digests[size]), begins_alike


def _stored(index: KeyIndex, name: str) -> Bookmark | None:
    try:
        return Bookmark.model_validate_json(index.note(name) or "")
    except ValidationError:  # there is none, or another release wrote it
        return None


def mark_files(index: KeyIndex, stream: Stream, settings: object) -> dict[DataFile, Marked]:
    """Look at each file as it is before it is read, so that later growth is noticed next time."""
    mapping, marked = stream.mapping.model_dump_json(), {}
    contents: dict[tuple[Path, str | None], tuple[Content, bool]] = {}  # an archive is hashed once
    # Rows of one game may lie in any of the files.
    others = _digest([each.name for each in stream.files]) if stream.mapping.is_gathered else None
    release = version("plylake")
    for file in stream.files:
        name = _digest(mapping, str(file.path.resolve()), file.name)
        earlier = _stored(index, name)
        if (key := (file.path, earlier.content.digest if earlier else None)) not in contents:
            contents[key] = _content(file.path, earlier.content if earlier else None)
        content, begins_alike = contents[key]
        joined = [_status(each.path) for each in stream.joined_to(file)]
        own = _digest(release, settings, others, joined)
        marked[file] = Marked(name, content, own, earlier if begins_alike else None)
    return marked
