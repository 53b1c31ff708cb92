"""Bytes to text. webencodings honours a byte-order mark, and chardetng tells any other encoding."""

import codecs
import functools
import logging
import struct
from collections.abc import Iterator
from itertools import chain
from typing import cast

import chardetng_py  # type: ignore[import-untyped]
import pyarrow as pa
import webencodings

log = logging.getLogger(__name__)

SAMPLE_BYTES = 2**14  # chardetng reads about 3 MB a second
# The sample comes from a window that begins at the first step that is not ASCII.
WINDOW_BYTES, STEP_BYTES = 2**20, 2**18

_AS_NUL = "plylake-nul"
# No encoding that chardetng knows uses a byte below the digits within a character.
_WORD_ENDS = bytes.maketrans(bytes(range(ord("0"))), b"\n" * ord("0"))

codecs.register_error(_AS_NUL, lambda error: ("\0", error.end))  # type: ignore[attr-defined]


def _named(name: str) -> webencodings.Encoding:
    return webencodings.Encoding(name, codecs.lookup(name))


@functools.cache
def _tell_once(name: str) -> None:
    log.warning("Text that is not UTF-8 was read as %s. If that is wrong, give --encoding.", name)


def _detected(data: bytes) -> webencodings.Encoding:
    if _is_utf8(data) and not data.isascii():  # as chardetng would find
        return webencodings.UTF8
    lines = (line for line in data.splitlines(keepends=True) if not line.isascii())
    split = b"".join(lines).translate(_WORD_ENDS).splitlines(keepends=True)
    words = [word for word in dict.fromkeys(split) if not word.isascii()]
    # One byte that a crash tore would rule UTF-8 out, and garble every name in the log.
    whole = [word for word in words if word.decode(errors="ignore").encode() == word]
    sample = b"".join(whole if 2 * len(whole) >= len(words) else words)
    detector = chardetng_py.EncodingDetector()
    detector.feed(sample[:SAMPLE_BYTES], last=False)  # a log may end within a character
    name = detector.guess(tld=None, allow_utf8=True)
    return webencodings.lookup(name) or _named(name)  # it calls Thai by Python's name


def decode(data: bytes) -> str:
    """A small file's text. A byte that makes no sense becomes a NUL."""
    return str(webencodings.decode(data, _detected(data), _AS_NUL)[0])


def _stated(encoding: str) -> codecs.IncrementalDecoder:
    if (name := codecs.lookup(encoding).name).startswith("utf-32"):  # its mark opens like UTF-16's
        return codecs.getincrementaldecoder(name)()
    fallback = _named({"utf-16": "utf-16-le"}.get(name, name))
    return cast(codecs.IncrementalDecoder, webencodings.IncrementalDecoder(fallback, "strict"))


def _is_utf8(piece: bytes) -> bool:
    try:
        buffers = [None, pa.py_buffer(struct.pack("2q", 0, len(piece))), pa.py_buffer(piece)]
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _with(decoder: codecs.IncrementalDecoder, pieces: Iterator[bytes]) -> Iterator[bytes]:
    is_clear = False  # whether it reads UTF-8, and holds no part of a character
    for piece in pieces:
        # Sound UTF-8 would only be turned into itself, at a tenth of the speed.
        yield piece if is_clear and _is_utf8(piece) else decoder.decode(piece).encode()
        found = getattr(decoder, "encoding", None)
        is_clear = found is not None and found.name == "utf-8" and piece[-1:].isascii()
    try:
        rest = decoder.decode(b"", final=True)
    except UnicodeError:
        raise EOFError from None
    if rest.endswith("\0"):
        raise EOFError
    yield rest.encode()


def in_utf8(pieces: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """Raises EOFError after half a character, and UnicodeError if a stated encoding is wrong."""
    if encoding:
        yield from _with(_stated(encoding), pieces)
        return
    window = b""
    for piece in pieces:
        if not window and piece.isascii():
            yield piece
        elif len(window := window + piece) >= max(WINDOW_BYTES, 2 * len(piece)):
            break
    steps = range(0, len(window), STEP_BYTES)
    start = next((at for at in steps if not window[at : at + STEP_BYTES].isascii()), 0)
    decoder = webencodings.IncrementalDecoder(_detected(window[start:][:WINDOW_BYTES]), _AS_NUL)
    yield from _with(decoder, chain([window], pieces))
    if not decoder.encoding.name.startswith("utf-"):
        _tell_once(decoder.encoding.name)
