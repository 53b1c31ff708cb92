"""Finding input files and opening them, whether plain, compressed or inside a zip archive."""

import atexit
import bz2
import glob
import gzip
import io
import lzma
import os
import posixpath
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from backports import zstd

from plylake.ingest import limits
from plylake.support.errors import PlylakeError
from plylake.support.files import stamp_of
from plylake.support.stores import failure_in, is_remote, located, matching, opened
from plylake.support.texts import count_lines

BUFFER_BYTES = 2**18
SMALL_BYTES = 2**18  # on disk. Such a file is quick to unpack, so its limits are checked first
ZSTD_WINDOW_LOG = 31  # what `zstd --long=31` writes; the library's default refuses it
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
UNPACKING_ERRORS = (
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)

_MAGIC_BYTES = 10
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: ZSTD_WINDOW_LOG}
# By how a file opens, whatever it is called. pzstd opens with a frame to be skipped.
_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.open, options=_LONG_WINDOW),
}
_COMPRESSED_SUFFIX = re.compile(r"(?<=.)\.(?:gz|zst|bz2)\Z", re.IGNORECASE)
# As in games.csv.1, games.csv-20240101 and games.pgn.old.
_ROTATED = re.compile(r"(.+\.[a-z]\w*?)(?:[._-][0-9][0-9_T.-]*|\.old)", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_OFFICE_PART = "[Content_Types].xml"


def _printable(name: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(name))


def _unreadable(name: object, error: Exception) -> PlylakeError:
    if failure := failure_in(error):
        return PlylakeError(_printable(f"{name} cannot be read: {failure}."))
    if isinstance(error, OSError) and error.strerror:
        return PlylakeError(_printable(f"{name} cannot be read: {error.strerror}."))
    if "encrypted" in str(error):
        return PlylakeError(_printable(f"{name} has a password. Unpack it first."))
    cause = str(error)[:80] or "it ends early"
    return PlylakeError(_printable(f"{name} is damaged ({cause}). Download or copy it again."))


class _Unpacked(io.RawIOBase):
    """Gives all that can be had of a cut stream, where the libraries would lose the last buffer."""

    def __init__(self, file: "DataFile", stream: Any, packed: Any) -> None:
        self._name, self._stream, self._packed = file.name, stream, packed
        self._density = self._share = 1.0  # bytes on disk for one of `packed`; of the whole file
        if file.member:
            self._density = file.size / max(1, _archive(file.path).getinfo(file.member).file_size)
            self._share = file.size / file.path.stat().st_size
        self.is_packed = bool(file.member) or stream is not packed
        self.cut, self._size, self._lines = False, 0, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def _check_growth(self, data: bytes) -> None:
        """Against the part that has been read, so that a large file is refused as soon."""
        self._lines += max(count_lines(data), count_lines(data, b"\r"))
        on_disk = round(self._packed.tell() * self._density)
        limits.LINES.check(self._name, self._lines, on_disk, self._share)
        limits.UNPACKED.check(self._name, self._size, on_disk, self._share)

    def _unpack_into(self, buffer: Any) -> int:
        try:
            data = b"" if self.cut else self._stream.read1(len(buffer))
            # bz2 takes a damaged second stream for the end of the file.
            if not data and not self.cut and self._packed.read(1):
                raise ValueError("there are stray bytes in it")
        except EOFError:
            self.cut, data = True, b""
        buffer[: len(data)] = data
        return len(data)

    def readinto(self, buffer: Any) -> int:
        try:
            count = (self._unpack_into if self.is_packed else self._stream.readinto1)(buffer)
        except UNPACKING_ERRORS as error:
            raise _unreadable(self._name, error) from error
        self._size += count
        if self.is_packed:
            self._check_growth(bytes(buffer[:count]))
        return count


class Stream(io.BufferedReader):
    """Decompressed bytes. Damage raises PlylakeError; a cut stream just ends, with `raw.cut`."""

    raw: _Unpacked


@lru_cache(maxsize=4)
def _indexed(path: Path, _version: tuple[int, ...]) -> zipfile.ZipFile:
    return zipfile.ZipFile(opened(path) if is_remote(path) else path)


def _archive(path: Path) -> zipfile.ZipFile:
    """Kept open, since reading its index again for each member would take quadratic time."""
    try:
        return _indexed(path.absolute(), (os.getpid(), *stamp_of(path)))
    except (*UNPACKING_ERRORS, EOFError) as error:
        raise _unreadable(path.name, error) from error


@dataclass(frozen=True)
class DataFile:
    path: Path
    member: str | None = None  # its path inside the zip archive at `path`
    named: bool = field(default=False, compare=False)  # by the user, rather than found by search
    passed_over: range = field(default=range(0), compare=False)  # lines that were read before

    @property
    def name(self) -> str:
        """For rejects and messages."""
        return _printable(f"{self.path.name}/{self.member}" if self.member else self.path.name)

    @property
    def plain_name(self) -> str:
        return _COMPRESSED_SUFFIX.sub("", _parts(self.name)[-1])

    @property
    def size(self) -> int:
        """The bytes that it takes on disk."""
        whole = self.path.stat().st_size
        if not self.member:
            return whole
        return min(whole, _archive(self.path).getinfo(self.member).compress_size)

    @property
    def folder_name(self) -> str:
        place = self.path.absolute() / self.member if self.member else self.path.absolute()
        return _printable(place.parent.name)

    @property
    def _name_before_rotation(self) -> str:
        return found[1] if (found := _ROTATED.fullmatch(self.plain_name)) else self.plain_name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self._name_before_rotation).suffix.lower()

    def matches(self, pattern: str) -> bool:
        return self._is_called(pattern) or _like(self._name_before_rotation, pattern)

    def _is_called(self, pattern: str) -> bool:
        return _like(self.plain_name, pattern) or _like(_parts(self.name)[-1], pattern)

    @contextmanager
    def open(self) -> Iterator[Stream]:
        with self._unpacked() as stream:
            if stream.raw.is_packed and self.size < SMALL_BYTES:
                with self._unpacked() as trial:
                    while trial.read(BUFFER_BYTES):
                        pass
            yield stream

    @contextmanager
    def _unpacked(self) -> Iterator[Stream]:
        with ExitStack() as stack:
            try:
                packed: Any = stack.enter_context(
                    _archive(self.path).open(self.member) if self.member else opened(self.path)
                )
                magic = packed.peek(_MAGIC_BYTES)
                fitting = (opener for start, opener in _OPENERS.items() if re.match(start, magic))
                stream = stack.enter_context(next(fitting, nullcontext)(packed))
            except (*UNPACKING_ERRORS, EOFError, KeyError) as error:
                raise _unreadable(self.name, error) from error
            yield Stream(_Unpacked(self, stream, packed), BUFFER_BYTES)

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """For formats with an index at the end. A packed file is unpacked to a temporary one."""
        with self.open() as stream:
            if not stream.raw.is_packed:
                with opened(self.path) as plain:
                    yield plain
                return
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                yield copy

    def beside(self, pattern: str) -> list["DataFile"]:
        """The files that match a glob, in any case, which starts from this file's folder."""
        if self.member:
            here = glob.escape("/".join(_parts(self.member)[:-1]))
            *folders, last = _parts(posixpath.normpath(posixpath.join(here, pattern)))
            near = [each for each in _members(self.path) if _lies_in(each, folders)]
        else:
            *folders, last = _parts(pattern)
            places = [Path("/") if pattern.startswith("/") else self.path.parent]
            for folder in folders:
                places = [inner for place in places for inner in _subfolders(place, folder)]
            near = [DataFile(p) for place in places for p in _listing(place) if p.is_file()]
        return [each for each in near if each._is_called(last)]


def _parts(name: str) -> list[str]:
    # Some Windows programs write backslashes into archives.
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".")] or [""]


def _like(name: str, pattern: str) -> bool:
    return fnmatchcase(name.casefold(), pattern.casefold())


def _lies_in(file: DataFile, folders: list[str]) -> bool:
    own = _parts(file.member or "")[:-1]
    return len(own) == len(folders) and all(map(_like, own, folders))


def _is_clutter(name: str) -> bool:
    return name != ".." and (name.startswith((".", "~$")) or name == "__MACOSX")


def _listing(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not _is_clutter(path.name))
    except OSError as error:
        raise _unreadable(folder, error) from error


def _subfolders(folder: Path, pattern: str) -> list[Path]:
    if pattern == "..":
        return [folder.parent if is_remote(folder) else folder / pattern]
    return [path for path in _listing(folder) if _like(path.name, pattern) and path.is_dir()]


def _members(path: Path) -> list[DataFile]:
    size = sum(each.file_size for each in _archive(path).infolist())  # they may share their bytes
    limits.UNPACKED.check(_printable(path.name), size, path.stat().st_size)
    return [
        DataFile(path, name)
        for name in sorted(_archive(path).namelist())
        if name and name[-1] not in "/\\" and not any(map(_is_clutter, _parts(name)))
    ]


def _is_archive(path: Path) -> bool:
    suffix = path.suffix.lower()
    # A look inside would cost a request for every old log, on every run.
    if suffix in WORKBOOK_SUFFIXES or (is_remote(path) and suffix != ".zip"):
        return False
    with opened(path) as file:
        zipped = file.read(_MAGIC_BYTES).startswith(ZIP_MAGIC)
    return zipped and _OFFICE_PART not in _archive(path).namelist()


def _search(folder: Path, visited: set[Path]) -> Iterator[DataFile]:
    if folder.resolve() in visited:  # a link that leads back
        return
    visited.add(folder.resolve())
    for path in _listing(folder):
        if path.is_dir():
            yield from _search(path, visited)
        elif path.is_file():
            zipped = path.suffix.lower() == ".zip" and _is_archive(path)
            yield from _members(path) if zipped else [DataFile(path)]


def _spooled(pipe: Path) -> Path:
    """A pipe can be read only once, and a reader may look at a file before it reads it."""
    folder = tempfile.mkdtemp(prefix="plylake-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Path(folder) / pipe.name
    with pipe.open("rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy


def rereadable(paths: Iterable[str | os.PathLike[str]]) -> list[str | os.PathLike[str]]:
    """With a copy in the place of each pipe, for a job that may have to start again."""
    return [_spooled(Path(each)) if _is_a_pipe(each) else each for each in paths]


def _is_a_pipe(path: str | os.PathLike[str]) -> bool:
    with suppress(OSError, ValueError):
        return not is_remote(path) and Path(path).is_fifo()
    return False


def _matching(path: Path) -> list[Path]:
    if is_remote(path):
        return matching(path)
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return [path]
    if not glob.has_magic(str(path)):
        return []
    matches = glob.glob(str(path.expanduser()), recursive=True)  # noqa: PTH207
    return [each for each in map(Path, matches) if each.exists()]


def _expanded(path: Path) -> list[Path]:
    if (matches := _matching(path)) == [path]:
        return matches
    if found := sorted((p for p in matches if not _is_clutter(p.name)), key=lambda p: p.parts):
        return [p for p in found if "__MACOSX" not in p.parts]
    nothing = ", and matches no file" if glob.has_magic(str(path)) else ""
    raise PlylakeError(f"{_printable(path)} does not exist{nothing}.")


def _files_at(path: Path) -> list[DataFile]:
    try:
        if path.is_dir():
            return list(_search(path, set()))
        if path.is_fifo() or path.is_socket():
            path = _spooled(path)
        elif not path.is_file():
            raise PlylakeError(f"{_printable(path)} is not a file, a folder or a pipe.")
        return _members(path) if _is_archive(path) else [DataFile(path, named=True)]
    except OSError as error:
        raise _unreadable(error.filename or path, error) from error


def find_files(paths: Iterable[str | os.PathLike[str]], patterns: Sequence[str]) -> list[DataFile]:
    """Each file that `paths` name, and those in their folders and archives that match a pattern."""
    found: dict[tuple[Path, str | None], DataFile] = {}
    for given in dict.fromkeys(map(located, paths)):
        for path in _expanded(given):
            for file in _files_at(path):
                key = (file.path.resolve(), file.member)
                if file.named or (key not in found and any(map(file.matches, patterns))):
                    found[key] = file
    return list(found.values())
