"""One file over HTTP, fetched once and resumed where it broke off.

Bytes gather in `.name.part`, hidden so that ingest skips it, which takes the file's name only when
it is complete. Beside each, a hidden `.json` says which version of the file its bytes are from.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing, sync

if TYPE_CHECKING:
    from requests import Response

ATTEMPTS = 5
TIMEOUT_SECONDS = 30.0  # of silence, however long the whole download takes
CHUNK_BYTES = 2**16
KILOBYTE = 1000

_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|h1)", re.I)
_OTHER_MEANS = "fetch the file by other means and give it to `plylake ingest`"


class OfflineError(PlylakeError):
    """The server cannot be reached."""


class MissingError(PlylakeError):
    """The server has no such file."""


class _BrokeOff(Exception):
    """The transfer stopped short, and another request may finish it."""


@dataclass(frozen=True)
class Cut:
    """The first `size` bytes of a file, and where they are kept."""

    path: Path
    size: int


@dataclass(frozen=True)
class _Version:
    """What a server calls one state of a file."""

    etag: str | None = None
    modified: str | None = None

    @classmethod
    def of(cls, response: "Response") -> Self:
        return cls(response.headers.get("ETag"), response.headers.get("Last-Modified"))

    @classmethod
    def load(cls, path: Path, url: str) -> Self:
        try:
            note = json.loads(_note(path).read_text())
            # One server's dates and tags say nothing about another's copy.
            if path.exists() and note["url"] == _public(url):
                return cls(note["etag"], note["modified"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass
        return cls()

    def save(self, path: Path, url: str) -> None:
        with replacing(_note(path)) as draft:
            draft.write_text(json.dumps({"url": _public(url), **asdict(self)}))

    @property
    def if_range(self) -> str | None:
        """A weak tag does not promise the same bytes, so If-Range cannot take one."""
        return self.etag if self.etag and not self.etag.startswith("W/") else self.modified

    def contradicts(self, other: Self) -> bool:
        if self.etag and other.etag:
            return self.etag != other.etag
        return bool(self.modified and other.modified and self.modified != other.modified)


def _hidden(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name.removeprefix('.')}.{suffix}")


def _part(path: Path) -> Path:
    return _hidden(path, "part")


def _note(path: Path) -> Path:
    return _hidden(path, "json")


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _public(url: str) -> str:
    """The address without a mirror's password."""
    return urlsplit(url)._replace(netloc=_host(url)).geturl()


def _discard(part: Path) -> None:
    part.unlink(missing_ok=True)
    _note(part).unlink(missing_ok=True)


def _publish(part: Path, path: Path) -> Path:
    sync(part)
    # In this order, no interruption leaves one version's bytes under another's note.
    _note(path).unlink(missing_ok=True)
    part.replace(path)
    if _note(part).exists():
        _note(part).replace(_note(path))
    return path


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(_hidden(path, "lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with progress.task(f"Waiting for another download of {path.name}"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _request_headers(kept: _Version, begun: _Version, offset: int) -> dict[str, str]:
    headers = {
        "User-Agent": "plylake",
        "Accept-Encoding": "identity",  # offsets must count the file's own bytes
        "If-None-Match": kept.etag,
        "If-Modified-Since": kept.modified,
        "Range": f"bytes={offset}-" if offset else None,
        "If-Range": begun.if_range if offset else None,
    }
    return {name: value for name, value in headers.items() if value}


def _get(url: str, headers: Mapping[str, str]) -> "Response":
    import requests  # slow to import, and few commands need it

    host, way_out = _host(url), f"or {_OTHER_MEANS}: {_public(url)}"
    try:
        return requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
    except requests.exceptions.SSLError as error:
        raise PlylakeError(
            f"Cannot connect securely to {host}. Behind a proxy, point REQUESTS_CA_BUNDLE at its "
            f"certificate, {way_out}"
        ) from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise OfflineError(f"Cannot reach {host}. Try again when online, {way_out}") from error
    except (requests.RequestException, ValueError) as error:
        raise PlylakeError(
            f"The request to {host} failed ({type(error).__name__}). Check the address, {way_out}"
        ) from error


def _refusal(url: str, what: str) -> PlylakeError:
    return PlylakeError(f"{_public(url)} answered with {what}. Try later, or {_OTHER_MEANS}.")


def _check(response: "Response", url: str) -> None:
    status = response.status_code
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise MissingError(
            f"There is no {_public(url)} (HTTP {status}). Check that it has been published."
        )
    if status not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        raise _refusal(url, f"HTTP {status}")
    if response.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise _refusal(url, "a re-encoded copy of the file")


def _span(response: "Response") -> tuple[int | None, int | None]:
    """Where in the file the body starts, and the file's size, as far as the server says."""
    if response.status_code == HTTPStatus.OK:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdecimal() else None
    found = re.fullmatch(r"bytes (?:(\d+)-\d+|\*)/(\d+)", response.headers.get("Content-Range", ""))
    if found is None:
        return None, None
    return int(found[1]) if found[1] else None, int(found[2])


def _chunks(response: "Response") -> Iterator[bytes]:
    import requests

    try:
        yield from response.iter_content(CHUNK_BYTES)
    except requests.RequestException as error:
        raise _BrokeOff from error


def _begin(response: "Response", url: str, part: Path) -> Iterator[bytes]:
    """Empty `part` for this body, unless it is a sign-in page or the like, which costs no bytes."""
    chunks = _chunks(response)
    first = next(chunks, b"")
    if not first or _WEB_PAGE.match(first):
        raise _refusal(url, "a web page in place of the file" if first else "an empty file")
    _discard(part)
    _Version.of(response).save(part, url)
    return chain([first], chunks)


def _append(chunks: Iterator[bytes], part: Path, name: str, end: int | None) -> None:
    """Write until the body stops or `part` has `end` bytes."""
    size = _size(part)
    with (
        progress.task(f"Downloading {name}, in kB", end and end // KILOBYTE) as advance,
        part.open("ab") as file,
    ):
        advance(size // KILOBYTE)
        for chunk in chunks:
            written = file.write(chunk if end is None else chunk[: end - size])
            advance((size + written) // KILOBYTE - size // KILOBYTE)
            size += written
            if size == end:
                break


def _attempt(url: str, whole: Path, cut: Cut | None) -> Path:
    """Make one request, and return the file that it completes or finds unchanged."""
    target = cut.path if cut else whole
    part = _part(target)
    kept, begun = _Version.load(target, url), _Version.load(part, url)
    # Bytes of an unknown version cannot be joined to new ones.
    offset = _size(part) if begun.if_range else 0
    with _get(url, _request_headers(kept, begun, offset)) as response:
        if response.status_code == HTTPStatus.NOT_MODIFIED and target.exists():
            _discard(part)
            return target
        start, total = _span(response)
        # Some servers honour Range but not If-Range.
        same = not begun.contradicts(_Version.of(response))
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and offset:
            if same and total == offset:
                return _publish(part, whole)
        else:
            _check(response, url)
        if start == 0:
            chunks = _begin(response, url, part)
        elif same and start == offset and total and offset < total:
            chunks = _chunks(response)
        else:
            _discard(part)
            raise _BrokeOff
        end = min(cut.size, total or cut.size) if cut else total
        _append(chunks, part, target.name, end)
    if cut and _size(part) == cut.size != total:
        return _publish(part, cut.path)
    if total is not None and _size(part) != total:
        raise _BrokeOff
    return _publish(part, whole)


def _transfer(url: str, whole: Path, cut: Cut | None) -> Path:
    part, reached = _part(cut.path if cut else whole), -1
    for _ in range(ATTEMPTS):
        if cut and _size(part) == cut.size:
            return _publish(part, cut.path)
        try:
            return _attempt(url, whole, cut)
        except _BrokeOff:
            if _size(part) <= reached:
                break
            reached = _size(part)
    raise PlylakeError(
        f"The download of {whole.name} from {_host(url)} broke off after {_size(part):,} bytes. "
        "Run it again to continue."
    )


def _borrow(url: str, whole: Path, cut: Cut | None, cuts: str | None) -> None:
    """Start from the longest run of this file's first bytes that is on the disk already."""
    part = _part(cut.path if cut else whole)
    patterns = (cuts, _part(Path(cuts)).name) if cuts else ()
    usable = [
        path
        for path in chain([whole, _part(whole)], *map(whole.parent.glob, patterns))
        if (cut and _size(path) >= cut.size) or _Version.load(path, url).if_range
    ]
    source = max(usable, key=_size, default=part)
    size = min(_size(source), cut.size) if cut else _size(source)
    if size <= _size(part):
        return
    _discard(part)
    _Version.load(source, url).save(part, url)
    with source.open("rb") as old, part.open("wb") as new:
        for at in range(0, size, CHUNK_BYTES):
            new.write(old.read(min(CHUNK_BYTES, size - at)))


def fetch(
    url: str,
    path: Path,
    *,
    cut: Cut | None = None,
    cuts: str | None = None,
    revalidate: bool = False,
) -> Path:
    """Bring `url` to `path`, or only its start to `cut.path`, and return the one that holds it.

    A file no longer than the cut goes to `path`. `cuts` is a glob of other cuts to continue from.
    A finished file is kept without a request, unless `revalidate` asks whether it has changed.
    """

    def finished() -> Path | None:
        if cut and cut.path.is_file():
            return cut.path
        return path if path.is_file() and (not cut or _size(path) <= cut.size) else None

    if not revalidate and (found := finished()):
        return found
    with _locked(path):
        if not revalidate:
            if found := finished():  # by whoever held the lock
                return found
            _borrow(url, path, cut, cuts)
        return _transfer(url, path, cut)
