"""One file over HTTP, fetched once and resumed where it broke off.

Bytes gather in `.name.part`, hidden so that ingest skips it, which takes the file's name only when
it is complete. Beside each, a hidden `.json` says which version of the file its bytes are from.
"""

import hashlib
import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests
from filelock import FileLock, Timeout
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError

from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing, sync

log = logging.getLogger(__name__)

ATTEMPTS = 5  # in a row that bring nothing new
BACKOFF_SECONDS = 1.0  # doubles with each
TIMEOUT_SECONDS = 30.0  # of silence, however long the whole download takes
BUSY = (408, 429, 500, 502, 503, 504)
CHUNK_BYTES = 2**16
KILOBYTE = 1000

_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|h1)", re.I)
_OTHER_MEANS = "fetch the file by other means and give it to `plylake ingest`"

Note = dict[str, str | None]  # what a server calls one state of a file


class OfflineError(PlylakeError):
    """The server cannot be reached."""


class MissingError(PlylakeError):
    """The server has no such file."""


class _Retry(Retry):
    def sleep_for_retry(self, response: BaseHTTPResponse) -> bool:
        if seconds := self.get_retry_after(response):
            log.warning("The server is busy, and asks for a pause of %.0f s.", seconds)
        return super().sleep_for_retry(response)


def _hidden(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name.removeprefix('.')}.{suffix}")


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _discard(path: Path) -> None:
    path.unlink(missing_ok=True)
    _hidden(path, "json").unlink(missing_ok=True)


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _public(url: str) -> str:
    """The address without a mirror's password."""
    return urlsplit(url)._replace(netloc=_host(url)).geturl()


def _refusal(url: str, what: str) -> PlylakeError:
    return PlylakeError(f"{_public(url)} answered with {what}. Try later, or {_OTHER_MEANS}.")


def _get(url: str, headers: dict[str, str | None], *, was_reached: bool) -> requests.Response:
    """To be offline from the start is not worth waiting out."""
    retry = _Retry(
        ATTEMPTS,
        connect=None if was_reached else 0,
        other=0,
        status_forcelist=BUSY,
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    session.headers["User-Agent"] = "plylake"
    session.headers["Accept-Encoding"] = "identity"  # offsets must count the file's own bytes
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    host, way_out = _host(url), f"or {_OTHER_MEANS}: {_public(url)}"
    try:
        return session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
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


def _check(response: requests.Response, url: str) -> None:
    status = response.status_code
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise MissingError(
            f"There is no {_public(url)} (HTTP {status}). Check that it has been published."
        )
    if status not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        raise _refusal(url, f"HTTP {status}")
    if response.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise _refusal(url, "a re-encoded copy of the file")


def _span(response: requests.Response) -> tuple[int | None, int | None]:
    """Where in the file the body starts, and the file's size, as far as the server says."""
    if response.status_code == HTTPStatus.OK:
        return 0, response.raw.length_remaining
    found = re.fullmatch(r"bytes (?:(\d+)-\d+|\*)/(\d+)", response.headers.get("Content-Range", ""))
    return (int(found[1] or found[2]), int(found[2])) if found else (None, None)


def _note_of(response: requests.Response) -> Note:
    return {"etag": response.headers.get("ETag"), "modified": response.headers.get("Last-Modified")}


def _version(note: Note) -> str | None:
    """For If-Range, which cannot take a weak tag: that does not promise the same bytes."""
    tag = note.get("etag") or "W/"
    return note.get("modified") if tag.startswith("W/") else tag


@dataclass(frozen=True)
class Cut:
    """The first `size` bytes of a file, and where they are kept."""

    path: Path
    size: int


@dataclass
class Download:
    """Brings `url` to `path`, or only its start to `cut.path` if it is longer than that."""

    url: str
    path: Path
    cut: Cut | None = None
    cuts: str | None = None  # a glob of other cuts to continue from
    sums: str | None = None  # the address of a list as `sha256sum` prints it
    looks_whole: Callable[[Path], bool] = lambda _: False  # for a server that states no length

    def __post_init__(self) -> None:
        self._target = self.cut.path if self.cut else self.path
        self._part = _hidden(self._target, "part")

    def fetch(self, *, revalidate: bool = False) -> Path:
        """A finished file is kept without a request, unless `revalidate` asks if it has changed."""
        if not revalidate and (found := self._finished()):
            return found
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(_hidden(self.path, "lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            with progress.task(f"Waiting for another download of {self.path.name}"):
                held = lock.acquire()
        with held:
            if not revalidate:
                if found := self._finished():  # by whoever held the lock
                    return found
                self._borrow()
            furthest, fruitless = -1, 0
            while fruitless < ATTEMPTS:
                if self.cut and _size(self._part) == self.cut.size:
                    return self._publish(self.cut.path)
                with suppress(HTTPError):  # the body broke off
                    if found := self._attempt(was_reached=furthest >= 0):
                        return found
                fruitless = 0 if _size(self._part) > furthest else fruitless + 1
                furthest = max(furthest, _size(self._part))
        raise PlylakeError(
            f"The download of {self.path.name} from {_host(self.url)} broke off after "
            f"{_size(self._part):,} bytes. Run it again to continue, or {_OTHER_MEANS}."
        )

    def _finished(self) -> Path | None:
        if self._target.is_file():
            return self._target
        is_short = self.cut and 0 < _size(self.path) <= self.cut.size
        return self.path if is_short else None

    def _note(self, path: Path) -> Note:
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            note = json.loads(_hidden(path, "json").read_text())
            # One server's dates and tags say nothing about another's copy.
            if path.exists() and note["url"] == _public(self.url):
                return note
        return {}

    def _begin(self, note: Note) -> None:
        _discard(self._part)
        with replacing(_hidden(self._part, "json")) as draft:
            draft.write_text(json.dumps({**note, "url": _public(self.url)}))

    def _starts(self) -> list[Path]:
        patterns = (self.cuts, f".{self.cuts}.part") if self.cuts else ()
        return [path for pattern in patterns for path in self.path.parent.glob(pattern)]

    def _borrow(self) -> None:
        """Start from the longest run of this file's first bytes that is on the disk already."""
        usable = [
            path
            for path in (self.path, _hidden(self.path, "part"), *self._starts())
            if (self.cut and _size(path) >= self.cut.size) or _version(self._note(path))
        ]
        source = max(usable, key=_size, default=self._part)
        size = min(_size(source), self.cut.size) if self.cut else _size(source)
        if size > _size(self._part):
            self._begin(self._note(source))
            with source.open("rb") as old, self._part.open("wb") as new:
                for at in range(0, size, CHUNK_BYTES):
                    new.write(old.read(min(CHUNK_BYTES, size - at)))

    def _attempt(self, *, was_reached: bool) -> Path | None:
        """Make one request, and return the file if that completes it or finds it unchanged."""
        kept, begun = self._note(self._target), _version(self._note(self._part))
        offset = _size(self._part) if begun else 0  # bytes of an unknown version cannot be joined
        headers = {"If-None-Match": kept.get("etag"), "If-Modified-Since": kept.get("modified")}
        headers |= {"Range": f"bytes={offset}-", "If-Range": begun} if offset else {}
        with _get(self.url, headers, was_reached=was_reached) as response:
            if response.status_code == HTTPStatus.NOT_MODIFIED and kept:
                if self.cut or self._has_its_sum(self.path) is not False:
                    _discard(self._part)
                    return self._target
                _hidden(self.path, "json").unlink()  # so that the next request gets it afresh
                return None
            if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not offset:
                _check(response, self.url)
            (start, total), note = _span(response), _note_of(response)
            if start == 0 and response.ok:
                first = response.raw.read1(CHUNK_BYTES)
                if not first or _WEB_PAGE.match(first):
                    what = "a web page in place of the file" if first else "an empty file"
                    raise _refusal(self.url, what)
                self._begin(note)
                self._part.write_bytes(first)
            elif start != offset or _version(note) not in (begun, None):  # If-Range was ignored
                _discard(self._part)
                return None
            self._append(response.raw, min(self.cut.size, total or 2**63) if self.cut else total)
        if self.cut and _size(self._part) == self.cut.size != total:
            return self._publish(self.cut.path)
        if total is not None or response.raw.chunked:
            return self._checked() if total in (None, _size(self._part)) else None
        # Only the connection's closing ended the body, as a break would too.
        is_whole = self._has_its_sum(self._part) or self.looks_whole(self._part)
        return self._publish(self.path) if is_whole else None

    def _append(self, body: BaseHTTPResponse, end: int | None) -> None:
        """Write until the body stops or the part has `end` bytes."""
        size, title = _size(self._part), f"Downloading {self._target.name}, in kB"
        with (
            progress.task(title, end and end // KILOBYTE) as advance,
            self._part.open("ab") as file,
        ):
            advance(size // KILOBYTE)
            # Unlike `read`, it holds nothing back that a break would lose.
            while size != end and (chunk := body.read1(CHUNK_BYTES)):
                before, size = size, size + file.write(chunk[: end and end - size])
                advance(size // KILOBYTE - before // KILOBYTE)

    @cached_property
    def _sha256(self) -> str | None:
        if self.sums is None:
            return None
        with _get(self.sums, {}, was_reached=True) as response:
            if response.status_code in BUSY:
                raise _refusal(self.sums, f"HTTP {response.status_code}")
            listed = response.raw.read(2**20, decode_content=True).decode(errors="replace")
        if found := re.search(
            rf"(?im)\b([0-9a-f]{{64}}) [ *]?{re.escape(self.path.name)}\s*$", listed
        ):
            return found[1].lower()
        log.warning(
            "%s has no sum for %s, so it is not checked.", _public(self.sums), self.path.name
        )
        return None

    def _has_its_sum(self, path: Path) -> bool | None:
        if self._sha256 is None:
            return None
        with progress.task(f"Checking {self.path.name}"), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self._sha256

    def _checked(self) -> Path:
        if self._has_its_sum(self._part) is False:
            _discard(self._part)
            for start in self._starts():  # the damage may have been borrowed from one
                _hidden(start, "json").unlink(missing_ok=True)
            raise _refusal(self.url, "a file that does not have its published SHA-256 checksum")
        return self._publish(self.path)

    def _publish(self, path: Path) -> Path:
        sync(self._part)
        # In this order, no interruption leaves one version's bytes under another's note.
        _hidden(path, "json").unlink(missing_ok=True)
        self._part.replace(path)
        with suppress(FileNotFoundError):
            _hidden(self._part, "json").replace(_hidden(path, "json"))
        return path
