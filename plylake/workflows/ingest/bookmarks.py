"""How far each file has been read, so that an interrupted or a growing one is read on from there.

Bookmarks live beside the source's key index. Losing them costs a second reading, which finds
duplicates. A record that was stored half written then differs, and needs --replace.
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
HEAD_SIZES = [2**power for power in range(12, -1, -1)]  # by which a renamed file is recognised

# By table and key, a digest of what a record gave that may have been half written.
Provisional = dict[str, dict[int, int]]


class Content(BaseModel):
    size: int
    status: tuple[int, ...]  # if this is the same, so is the content
    digest: str


class Bookmark(BaseModel):
    path: str
    content: Content
    settings: str  # a digest of all else that decides what the records become
    company: str  # and of the files read with it, if a game's rows may lie in any of them
    place: Place
    before: dict[str, int]  # what a second reading would count before the last record
    at_last: dict[str, int]
    provisional: Provisional
    incomplete: frozenset[int] = frozenset()  # games stored with rows that the files have lost


@dataclass
class Marked:
    """A file in this run. `earlier` is its bookmark, if it still begins as it did then."""

    path: Path
    names: list[str]  # of its bookmark: one for its path, and one for its first bytes
    content: Content
    settings: str
    company: str
    earlier: Bookmark | None
    has_moved: bool = False  # as a log does when it is rotated
    counts: Counter[str] = field(default_factory=Counter)
    unconfirmed: dict[str, set[int]] = field(default_factory=dict)  # provisional, and not yet seen

    @property
    def is_alike(self) -> bool:
        """Whether its records up to the bookmark would become what they did."""
        return self.earlier is not None and self.earlier.settings == self.settings

    @property
    def can_read_on(self) -> bool:
        if self.earlier is None or self.has_moved:  # a mapping may use the file's name
            return False
        return self.is_alike and self.earlier.company == self.company

    @property
    def has_grown(self) -> bool:
        return self.earlier is not None and self.earlier.content.size < self.content.size

    @property
    def is_done(self) -> bool:
        return (
            bool(self.earlier and self.earlier.place.is_end)
            and self.can_read_on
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


def _head_names(mapping: str, file: DataFile) -> list[str]:
    """The first is for as much as the file has now, and the others for what it may have had."""
    with file.path.open("rb") as stream:
        head = b"" if file.member else stream.read(HEAD_SIZES[0])
    return [_digest(mapping, head[:size]) for size in HEAD_SIZES if size <= len(head)]


def _before_a_move(index: KeyIndex, path: Path, names: list[str]) -> Bookmark | None:
    """The bookmark of a file that this one continues, and that has left its place."""
    for earlier in filter(None, (_stored(index, name) for name in names)):
        if not _content(path, earlier.content)[1]:
            continue
        if not ((old := Path(earlier.path)).is_file() and _content(old, earlier.content)[1]):
            return earlier
    return None


def mark_files(index: KeyIndex, stream: Stream, settings: object) -> dict[DataFile, Marked]:
    """Look at each file as it is before it is read, so that later growth is noticed next time."""
    mapping, marked = stream.mapping.model_dump_json(), {}
    contents: dict[tuple[Path, str | None], tuple[Content, bool]] = {}  # an archive is hashed once
    company = _digest([each.name for each in stream.files]) if stream.mapping.is_gathered else ""
    release = version("plylake")
    for file in stream.files:
        name = _digest(mapping, str(file.path.resolve()), file.name)
        earlier = _stored(index, name)
        if (key := (file.path, earlier.content.digest if earlier else None)) not in contents:
            contents[key] = _content(file.path, earlier.content if earlier else None)
        content, begins_alike = contents[key]
        joined = [_status(each.path) for each in stream.joined_to(file)]
        own = _digest(release, settings, joined)
        heads = _head_names(mapping, file)
        earlier = earlier if begins_alike else _before_a_move(index, file.path, heads)
        has_moved = bool(earlier) and not begins_alike
        path = file.path.resolve()
        marked[file] = Marked(path, [name, *heads[:1]], content, own, company, earlier, has_moved)
    return marked
