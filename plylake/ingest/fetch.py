"""One file of a public corpus over HTTP. obstore transfers it, retries, and resumes a broken body.

Bytes gather in `.name.part`, hidden so that ingest skips it, which takes the file's name only when
it is complete. Beside each, a hidden `.version` says which state of the file its bytes are from.
"""

import hashlib
import logging
import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from filelock import FileLock
from obstore.exceptions import BaseError, NotSupportedError
from obstore.store import HTTPStore

from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import sync

log = logging.getLogger(__name__)

RETRIES, FIRST_PAUSE = 4, timedelta(seconds=1)  # the pauses grow
SILENCE = timedelta(seconds=30)  # that ends a request, however long the whole download takes
CHUNK_BYTES, KILOBYTE, MEGABYTE = 2**16, 10**3, 10**6

_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|h1)", re.I)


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


def failure(
    order: Order, name: str, cause: str, kind: type[PlylakeError] = PlylakeError
) -> PlylakeError:
    address = re.sub(r"//[^/]*@", "//", order.address)  # without a mirror's password
    return kind(
        f"{address}{name} {cause}. Run the command again later, or fetch the file by other means "
        "and give it to `plylake ingest`."
    )


@contextmanager
def _server(order: Order, name: str) -> Iterator[HTTPStore]:
    pauses = {"init_backoff": FIRST_PAUSE, "max_backoff": 30 * FIRST_PAUSE, "base": 2}
    retries: Any = {"max_retries": RETRIES, "backoff": pauses, "retry_timeout": timedelta(1)}
    options: Any = {"allow_http": True, "timeout": timedelta(30), "read_timeout": SILENCE}
    if login := unquote(urlsplit(order.address).netloc.rpartition("@")[0]):
        options["default_headers"] = {"Authorization": b"Basic " + b64encode(login.encode())}
    try:
        yield HTTPStore(order.address.rstrip("/"), client_options=options, retry_config=retries)
    except FileNotFoundError as error:
        raise failure(order, name, "has not been published", MissingError) from error
    except BaseError as error:
        if status := re.search(r"status code: (\d+)", str(error)):
            raise failure(order, name, f"answered with HTTP {status[1]}") from error
        if "MissingContentLength" in str(error):
            raise failure(order, name, "states no length, so a break would not show") from error
        raise failure(order, name, "cannot be reached, or broke off", OfflineError) from error


def _hidden(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name.removeprefix('.')}.{suffix}")


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _version_of(order: Order, about: Any) -> str:
    """Empty if the server has no name for the state. One server's says nothing of another."""
    if not about["e_tag"] and not about["last_modified"].timestamp():
        return ""
    state = order.address, about["e_tag"], about["last_modified"].timestamp(), about["size"]
    return hashlib.sha256(repr(state).encode()).hexdigest()


def _is_of(path: Path, version: str) -> bool:
    note = _hidden(path, "version")
    return bool(version) and path.is_file() and note.is_file() and note.read_text() == version


def _has_its_sum(order: Order, name: str, sums: str, path: Path) -> bool:
    """`sums` is a list as `sha256sum` prints it."""
    listed = ""
    with suppress(MissingError), _server(order, sums) as server:
        listed = bytes(server.get(sums).bytes()).decode(errors="replace")
    if not (found := re.search(rf"(?im)\b([0-9a-f]{{64}}) [ *]?{re.escape(name)}\s*$", listed)):
        log.warning("%s has no sum for %s, so it is not checked.", sums, name)
        return True
    with progress.task(f"Checking {name}"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == found[1].lower()


def _begin(part: Path, version: str, others: Sequence[Path], end: int) -> None:
    """Give the part the longest run of this version's first bytes that is on the disk."""
    usable = [path for path in (part, *others) if _is_of(path, version)]
    if (longest := max(usable, key=_size, default=None)) != part:
        part.write_bytes(b"")
        _hidden(part, "version").write_text(version)
    if longest and longest != part:
        with longest.open("rb") as old, part.open("ab") as new:
            while chunk := old.read(min(CHUNK_BYTES, end - new.tell())):
                new.write(chunk)


def _extend(order: Order, name: str, part: Path, version: str, end: int) -> None:
    with (
        _server(order, name) as server,
        progress.task(f"Downloading {name}, in kB", end // KILOBYTE) as advance,
        part.open("ab") as file,
    ):
        try:
            answer = server.get(name, options={"range": (file.tell(), end)} if file.tell() else {})
        except NotSupportedError:  # this server sends only whole files
            answer = server.get(name)
            file.truncate(file.seek(0))
        if _version_of(order, answer.meta) != version:
            raise failure(order, name, "has changed meanwhile")
        advance(file.tell() // KILOBYTE)
        for chunk in map(bytes, answer.stream(min_chunk_size=1)):
            if not (before := file.tell()) and _WEB_PAGE.match(chunk):
                raise failure(order, name, "answered with a web page in place of the file")
            file.write(chunk[: end - before])
            advance(file.tell() // KILOBYTE - before // KILOBYTE)
            if file.tell() == end:
                return
    raise failure(order, name, "ended too soon")


def fetch(order: Order, name: str, *, refresh: bool, sums: str | None = None) -> Path:
    """The file, or only its start if it is longer than the order's `megabytes`.

    A finished one is kept without a request, unless `refresh` asks whether it has changed.
    """
    whole, starts = order.folder / name, name.replace(".", ".first-{}MB.", 1)
    start = order.folder / starts.format(order.megabytes)
    limit = order.megabytes * MEGABYTE if order.megabytes else 2**63
    if not refresh and (done := [x for x in (whole, start) if 0 < _size(x) <= limit]):
        return done[0]
    with FileLock(_hidden(whole, "lock")):
        with _server(order, name) as server:
            about = server.head(name)
        version, end = _version_of(order, about), min(limit, about["size"])
        target = whole if end == about["size"] else start

        def is_sound(path: Path) -> bool:
            listing = sums if target == whole else None
            return _size(path) == end and (not listing or _has_its_sum(order, name, listing, path))

        if _is_of(target, version) and is_sound(target):
            return target
        parts = order.folder.glob(f".{starts.format('*')}.part")
        others = {whole, _hidden(whole, "part"), *parts, *order.folder.glob(starts.format("*"))}
        _begin(part := _hidden(target, "part"), version, sorted(others - {target}), end)
        if not end:
            raise failure(order, name, "is empty")
        while (before := _size(part)) < end:
            try:
                _extend(order, name, part, version, end)
            except OfflineError:  # obstore's retries are for one request, and a month takes hours
                if _size(part) <= before or not version:
                    raise
        if not is_sound(part):
            for path in (part, *others):  # the damage may have come from any of them
                _hidden(path, "version").unlink(missing_ok=True)
            part.unlink()
            raise failure(order, name, "does not have its published SHA-256 checksum")
        sync(part)
        # In this order, no interruption leaves one version's bytes under another's name.
        _hidden(target, "version").unlink(missing_ok=True)
        part.replace(target)
        _hidden(part, "version").replace(_hidden(target, "version"))
        return target
