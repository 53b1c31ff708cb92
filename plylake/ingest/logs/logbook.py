"""Which log a file is. A log is known by what it begins with, so it may grow, move and be packed.

The lake's table `logs` has a row for each state in which a log was read.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl
from pydantic import BaseModel, ValidationError
from xxhash import xxh3_64

from plylake.ingest.files import DataFile
from plylake.ingest.logs.marks import Tail, now
from plylake.ingest.mapping.spec import FILE, FOLDER, Mapping
from plylake.support.errors import PlylakeError
from plylake.support.files import stamp_of
from plylake.support.stores import opened
from plylake.warehouse import ids
from plylake.warehouse.writers import BatchWriter

BLOCK_BYTES = 2**20
HEAD_SIZES = [2**power for power in range(12, -1, -1)]
# A packed file that is larger goes by its packed bytes, which spares unpacking it twice.
MOST_UNPACKED = 2**25
PACKED_SUFFIXES = (".gz", ".zst", ".bz2")


class Entry(NamedTuple):
    """A row of `logs`."""

    log_id: int
    bytes: int  # negative if they were counted packed
    digest: int
    head: int
    last: int  # the last position that was read
    path_id: int
    folder_id: int
    is_ended: bool  # by a line end
    read_at: datetime
    name: str | None  # `_file` and `_folder` as they first were, if they are part of games' ids
    tail: str | None  # what its last record gave, if that may have been half written

    @property
    def tail_record(self) -> Tail | None:
        return Tail.model_validate_json(self.tail) if self.tail else None


class Content(BaseModel):
    status: tuple[int, ...]  # if this is the same, so is the rest
    bytes: int
    digest: int
    heads: list[int]  # the first is for as much as it has now, the others for what it may have had
    is_ended: bool


@dataclass(eq=False)
class Log:
    file: DataFile
    content: Content
    path_id: int
    folder_id: int
    log_id: int = 0
    earlier: Entry | None = None
    was_cut: bool = False  # its earlier state ended within a line
    is_copy: bool = False  # of another log of this run, or of an earlier state of one
    is_behind: bool = False  # a copy that lacks the end
    names: tuple[str, str] | None = None
    follows: Entry | None = None  # the log that had its path, if that ended within a line

    @property
    def has_grown(self) -> bool:
        return self.earlier is not None and self.earlier.digest != self.content.digest


def _prefixes(
    file: DataFile, sizes: Iterable[int], seed: int, *, packed: bool
) -> Iterator[tuple[int, int, bytes]]:
    """At each size: the size reached, a digest, and the next bytes, or at its end the last."""
    digest, size, last = xxh3_64(seed=seed), 0, b""
    with opened(file.path) if packed else file.open() as stream:
        for end in sorted(sizes):
            while size < end and (block := stream.read(min(BLOCK_BYTES, end - size))):
                digest.update(block)
                size, last = size + len(block), (last + block[-4:])[-4:]
            yield size, digest.intdigest() >> 1, stream.peek(4)[:4] if size == end else last
            if size < end:
                return


class Logbook:
    """The logs of one source, as one of its mappings reads them."""

    def __init__(self, writer: BatchWriter, mapping: Mapping, secret: bytes) -> None:
        self.writer, self._secret, self._is_its_name = writer, secret, mapping.id_is_a_name
        self._keeps_name = bool({FILE, FOLDER} & mapping.id_columns) and not self._is_its_name
        rows = writer.bookkeeping("logs").collect().sort("read_at", maintain_order=True)
        entries = list(map(Entry._make, rows.iter_rows()))
        self.latest = {each.log_id: each for each in entries}  # in the order first read
        self.given: dict[int, Log] = {}  # those of this run
        self._states = {each.digest: each.log_id for each in entries}
        self._sizes = defaultdict[int, set[int]](set)  # by head
        for entry in self.latest.values():
            self._sizes[entry.head].add(entry.bytes)
        self._schema, self._unsaved = rows.schema, dict[int, Entry]()
        writer.before_commit.append(self._save)

    def _save(self) -> None:
        entries, self._unsaved = list(self._unsaved.values()), {}
        self.writer.write("logs", pl.DataFrame(entries, self._schema, orient="row"))

    def add(self, entry: Entry) -> None:
        self._unsaved[entry.log_id] = self.latest[entry.log_id] = entry

    def enter(self, log: Log, last: int, tail: Tail | None) -> None:
        """Note how far a log has been read, if that is news."""
        content, last = log.content, max(last, log.earlier.last if log.earlier else 0)
        entry = Entry(
            *(log.log_id, content.bytes, content.digest, content.heads[0], last),
            *(log.path_id, log.folder_id, content.is_ended, now()),
            name=log.names and json.dumps(log.names, ensure_ascii=False),
            tail=tail.model_dump_json() if tail else None,
        )
        known = self.latest.get(log.log_id)
        if last and not log.is_copy and (known and known._replace(read_at=entry.read_at)) != entry:
            self.add(entry)

    def _seed(self, file: DataFile) -> int:
        """Where a game's id is only its file's name, two files that are alike are still two."""
        names = (file.plain_name, file.folder_name) if self._is_its_name else ()
        return ids.digest(*names, key=self._secret) % 2**63

    def _place_id(self, *parts: object) -> int:
        return ids.digest(*map(str, parts), key=self._secret)

    def _heads_of(self, file: DataFile) -> list[int]:
        with file.open() as stream:
            head, seed = stream.read(HEAD_SIZES[0]), self._seed(file)
        heads = [xxh3_64(head[:x], seed).intdigest() >> 1 for x in HEAD_SIZES if x <= len(head)]
        return heads or [0]

    def _log(self, file: DataFile) -> Log:
        path, status, index = file.path.resolve(), stamp_of(file.path), self.writer.index
        path_id, content = self._place_id(path, file.member), None
        note = f"content {path_id} {self._seed(file)}"
        with suppress(ValidationError):  # there is none, or another release wrote it
            content = Content.model_validate_json(index.note(note) or "")
        if content is None or content.status != status:
            is_large = path.stat().st_size > MOST_UNPACKED
            packed = is_large and not file.member and path.suffix in PACKED_SUFFIXES
            ((size, digest, last),) = _prefixes(file, [2**63], self._seed(file), packed=packed)
            content = Content(
                status=status,
                bytes=-size if packed else size,
                digest=digest,
                heads=self._heads_of(file),
                is_ended=packed or last.rstrip(b"\0\x1a")[-1:] in b"\r\n",
            )
            index.set_note(note, content.model_dump_json())
        return Log(file, content, path_id, self._place_id(path.parent))

    def _begun_by(self, log: Log, sizes: Collection[int]) -> dict[int, bool]:
        """The digest at each of these sizes, and whether a line goes on there."""
        own, found = log.content.bytes, {log.content.digest: False}
        plain = {x for x in sizes if x > 0 and (own < 0 or x < own)}
        for packed, wanted in ((False, plain), (True, {-x for x in sizes if own < x < 0})):
            if wanted:
                digests = _prefixes(log.file, wanted, self._seed(log.file), packed=packed)
                found |= {x: after.lstrip(b"\0")[:1] not in b"\r\n" for _, x, after in digests}
        return found

    def _sizes_for(self, heads: Iterable[int]) -> set[int]:
        return {size for head in heads for size in self._sizes.get(head, ())}

    def _names(self, file: DataFile, entry: Entry | None) -> tuple[str, str] | None:
        own = (file.plain_name, file.folder_name)
        name, folder = json.loads(entry.name) if entry and entry.name else own
        return (name, folder) if self._keeps_name else None

    def _match(self, logs: Sequence[Log]) -> None:
        waiting, claimed = defaultdict[int, list[Log]](list), set[int]()
        for log in logs:
            waiting[log.content.digest].append(log)
            self._sizes[log.content.heads[0]].add(log.content.bytes)
        ends = {each.digest: each for each in self.latest.values()}
        has_news = bool(waiting.keys() - self._states.keys())

        def rank(log: Log) -> tuple[int, bool]:
            entry = ends.get(log.content.digest)
            return -abs(log.content.bytes), not (entry and entry.path_id == log.path_id)

        for log in sorted(logs, key=rank):
            content = log.content
            state = self.latest.get(self._states.get(content.digest, 0))
            if state and state.digest != content.digest:
                log.is_copy = log.is_behind = True
                log.names = self._names(log.file, state)
            if log.is_copy:
                log.log_id = ids.digest(content.digest, log.path_id)
                continue
            sizes = self._sizes_for(content.heads) if has_news else ()
            begun = self._begun_by(log, sizes)
            fitting = (ends[x] for x in begun if x in ends and ends[x].log_id not in claimed)
            log.earlier = earlier = max(fitting, key=lambda each: abs(each.bytes), default=None)
            log.log_id = earlier.log_id if earlier else content.digest
            claimed.add(log.log_id)
            log.was_cut = bool(earlier and not earlier.is_ended and begun[earlier.digest])
            log.names = self._names(log.file, earlier)
            for copy in (each for x in begun for each in waiting.get(x, ()) if each is not log):
                copy.is_copy, copy.is_behind = True, copy.content.digest != content.digest
                is_in_place = earlier is not None and earlier.path_id == log.path_id
                copy.names = log.names if copy.is_behind or is_in_place else None

    def _neighbours(self, folder: Path) -> Iterator[DataFile]:
        with suppress(OSError):
            for path in sorted((*folder.glob("*"), *folder.glob("*/*"))):
                if path.is_file():
                    yield DataFile(path, named=True)

    def _rotated(self, logs: Sequence[Log]) -> list[Log]:
        """Logs that ended within a record, and that lie completed beside those of this run."""
        here, folders = {x.log_id for x in logs}, {x.folder_id: x.file.path.parent for x in logs}
        lost = {
            each.digest: each
            for each in self.latest.values()
            if not each.is_ended and each.log_id not in here and each.folder_id in folders
        }
        found, given = [], {each.file.path.resolve() for each in logs}
        for folder in {folders[each.folder_id].resolve() for each in lost.values()}:
            files = [x for x in self._neighbours(folder) if x.path.resolve() not in given]
            places = {self._place_id(each.path.resolve(), None) for each in files}
            gone = {x: entry for x, entry in lost.items() if entry.path_id not in places}
            for file in files if gone else ():
                with suppress(PlylakeError):  # it need not be a log at all
                    if sizes := self._sizes_for(self._heads_of(file)):
                        begun = self._begun_by(log := self._log(file), sizes)
                        found += [log] if any(begun.get(digest) for digest in gone) else []
        return found

    def identify(self, files: Sequence[DataFile]) -> list[Log]:
        """In the files' order, after any rotated logs that have to be read with them."""
        self._match(logs := [self._log(file) for file in files])
        if rotated := self._rotated(logs):
            self._match(logs := [*rotated, *(self._log(file) for file in files)])
        grown = {each.log_id for each in logs if each.has_grown}
        oldest_first = sorted(self.latest.values(), key=lambda each: each.read_at)
        at_path = {each.path_id: each for each in oldest_first}
        for log in logs:
            before = at_path.get(log.path_id)
            if before and not before.is_ended and not log.earlier and not log.is_copy:
                log.follows = None if before.log_id in grown else before
        self.given = {log.log_id: log for log in logs}
        return logs
