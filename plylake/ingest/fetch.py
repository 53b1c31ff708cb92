"""One file over HTTP, fetched once and resumed where it broke off.

Bytes gather in `.name.part`, hidden so that ingest skips it, which takes the file's name only when
it is complete. Beside each, a hidden `.json` says which version of the file its bytes are from.
"""

import hashlib
import json
import logging
import re
import sys
from collections.abc import Callable, Sequence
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
from plylake.support.files import sync

log = logging.getLogger(__name__)

ATTEMPTS = 5  # in a row that bring nothing new
BACKOFF_SECONDS = 1.0  # doubles with each
TIMEOUT_SECONDS = 30.0  # of silence, however long the whole download takes
BUSY = (408, 429, 500, 502, 503, 504)
CHUNK_BYTES = 2**16
KILOBYTE, MEGABYTE = 10**3, 10**6

_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|h1)", re.I)
_OTHER_MEANS = "fetch the file by other means and give it to `plylake ingest`"

Note = dict[str, str | None]  # what a server calls one state of a file


@dataclass(frozen=True)
class Order:
    """What `download` was asked for."""

    address: str  # of the publisher's folder or of a mirror, with a slash at its end
    folder: Path
    periods: Sequence[str]
    megabytes: int | None
    refresh: bool


@dataclass(frozen=True)
class Publisher:
    address: str
    fetch: Callable[[Order], list[Path]]
    has_useful_starts: bool = False  # whether a file is of use when it is cut short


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


def _forget(*paths: Path) -> None:
    """Without its note, a file's bytes are neither continued nor taken for the current ones."""
    for path in paths:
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


def _version(note: Note) -> str | None:
    """For If-Range, which cannot take a weak tag: that does not promise the same bytes."""
    tag = note.get("etag") or "W/"
    return note.get("modified") if tag.startswith("W/") else tag


class Download:
    """One file of an order, or only its start if it is longer than the order's `megabytes`.

    `looks_whole` is for a server that states no length. `sums` names a list beside the file, as
    `sha256sum` prints it.
    """

    def __init__(
        self,
        order: Order,
        name: str,
        looks_whole: Callable[[Path], bool] = lambda _: False,
        sums: str | None = None,
    ) -> None:
        self._url, self._sums = order.address + name, sums and order.address + sums
        self._whole, self._looks_whole = order.folder / name, looks_whole
        self._part = _hidden(self._whole, "part")
        self._start = name.replace(".", ".first-{}MB.", 1)
        self._limit = order.megabytes * MEGABYTE if order.megabytes else sys.maxsize
        self._target = order.folder / (
            self._start.format(order.megabytes) if order.megabytes else name
        )

    def fetch(self, *, revalidate: bool = False) -> Path:
        """A finished file is kept without a request, unless `revalidate` asks if it has changed."""
        if not revalidate and (found := self._finished()):
            return found
        lock = FileLock(_hidden(self._whole, "lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            with progress.task(f"Waiting for another download of {self._whole.name}"):
                held = lock.acquire()
        with held:  # whoever had it may have finished the file
            if not revalidate and (found := self._finished() or self._from_the_disk()):
                return found
            furthest, fruitless = -1, 0
            while fruitless < ATTEMPTS:
                with suppress(HTTPError):  # the body broke off
                    if found := self._attempt(was_reached=furthest >= 0):
                        return found
                fruitless = 0 if _size(self._part) > furthest else fruitless + 1
                furthest = max(furthest, _size(self._part))
        raise PlylakeError(
            f"The download of {self._whole.name} from {_host(self._url)} broke off after "
            f"{_size(self._part):,} bytes. Run it again to continue, or {_OTHER_MEANS}."
        )

    def _finished(self) -> Path | None:
        fitting = (x for x in (self._target, self._whole) if 0 < _size(x) <= self._limit)
        return next(fitting, None)

    def _note(self, path: Path) -> Note:
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            note: Note = json.loads(_hidden(path, "json").read_text())
            # One server's dates and tags say nothing about another's copy.
            if path.exists() and note["url"] == _public(self._url):
                return note
        return {}

    def _place(self, draft: Path, path: Path, note: Note) -> Path:
        sync(draft)
        # In this order, no interruption leaves one version's bytes under another's note.
        _forget(draft, path)
        draft.replace(path)
        _hidden(path, "json").write_text(json.dumps({**note, "url": _public(self._url)}))
        return path

    def _copy_start(self, source: Path, path: Path) -> Path:
        draft = _hidden(self._whole, "copy")
        with source.open("rb") as old, draft.open("wb") as new:
            while chunk := old.read(min(CHUNK_BYTES, self._limit - new.tell())):
                new.write(chunk)
        return self._place(draft, path, self._note(source))

    def _starts(self) -> list[Path]:
        return [self._part, *self._whole.parent.glob(self._start.format("*"))]

    def _from_the_disk(self) -> Path | None:
        """Cut the start from a longer one, or else go on from the longest that can be continued."""
        for path in (self._whole, *self._starts()):
            if _size(path) >= self._limit:
                return self._copy_start(path, self._target)
        usable = [path for path in self._starts() if _version(self._note(path))]
        if (longest := max(usable, key=_size, default=self._part)) != self._part:
            self._copy_start(longest, self._part)
        return None

    def _attempt(self, *, was_reached: bool) -> Path | None:
        """Make one request, and return the file if that completes it or finds it unchanged."""
        kept, begun = self._note(self._target), _version(self._note(self._part))
        offset = _size(self._part) if begun else 0  # bytes of an unknown version cannot be joined
        headers = {"If-None-Match": kept.get("etag"), "If-Modified-Since": kept.get("modified")}
        headers |= {"Range": f"bytes={offset}-", "If-Range": begun} if offset else {}
        with _get(self._url, headers, was_reached=was_reached) as response:
            if response.status_code == HTTPStatus.NOT_MODIFIED and kept:
                if self._target != self._whole or self._has_its_sum(self._whole) is not False:
                    return self._target
                _forget(self._whole)  # so that the next request gets it afresh
                return None
            if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not offset:
                _check(response, self._url)
            (start, total), said = _span(response), response.headers
            note = {"etag": said.get("ETag"), "modified": said.get("Last-Modified")}
            if start == 0 and response.ok:
                first = response.raw.read1(CHUNK_BYTES)
                if not first or _WEB_PAGE.match(first):
                    what = "a web page in place of the file" if first else "an empty file"
                    raise _refusal(self._url, what)
                self._part.write_bytes(b"")
                self._place(self._part, self._part, note).write_bytes(first)
            elif start != offset or _version(note) not in (begun, None):  # If-Range was ignored
                _forget(self._part)
                return None
            self._append(response.raw, min(self._limit, total or sys.maxsize))
        return self._finish(total, is_delimited=total is not None or response.raw.chunked)

    def _append(self, body: BaseHTTPResponse, end: int) -> None:
        """Write until the body stops or the part has `end` bytes."""
        size, title = _size(self._part), f"Downloading {self._target.name}, in kB"
        with (
            progress.task(title, end // KILOBYTE if end < sys.maxsize else None) as advance,
            self._part.open("ab") as file,
        ):
            advance(size // KILOBYTE)
            # Unlike `read`, it holds nothing back that a break would lose.
            while size < end and (chunk := body.read1(CHUNK_BYTES)):
                before, size = size, size + file.write(chunk[: end - size])
                advance(size // KILOBYTE - before // KILOBYTE)

    def _finish(self, total: int | None, *, is_delimited: bool) -> Path | None:
        """A body that `is_delimited` by nothing but the connection's closing may have broken."""
        size, note = _size(self._part), self._note(self._part)
        if size > self._limit:  # it is on its way to the whole file
            return self._copy_start(self._part, self._target)
        if size == self._limit != total:
            return self._place(self._part, self._target, note)
        if total not in (None, size):
            return None
        is_sound = self._has_its_sum(self._part)
        if is_delimited and is_sound is False:
            _forget(*self._starts())  # the damage may have come from any of them
            self._part.unlink()
            raise _refusal(self._url, "a file that does not have its published SHA-256 checksum")
        is_whole = is_delimited or is_sound or self._looks_whole(self._part)
        return self._place(self._part, self._whole, note) if is_whole else None

    @cached_property
    def _sha256(self) -> str | None:
        if not self._sums:
            return None
        with _get(self._sums, {}, was_reached=True) as response:
            if response.status_code in BUSY:
                raise _refusal(self._sums, f"HTTP {response.status_code}")
            listed = response.raw.read(2**20, decode_content=True).decode(errors="replace")
        name = self._whole.name
        if found := re.search(rf"(?im)\b([0-9a-f]{{64}}) [ *]?{re.escape(name)}\s*$", listed):
            return found[1].lower()
        log.warning("%s has no sum for %s, so it is not checked.", _public(self._sums), name)
        return None

    def _has_its_sum(self, path: Path) -> bool | None:
        if self._sha256 is None:
            return None
        with progress.task(f"Checking {self._whole.name}"), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self._sha256
