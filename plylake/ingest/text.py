"""A text file's lines, with any line ending."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from plylake.ingest import limits
from plylake.ingest.decoding import in_utf8
from plylake.ingest.files import DataFile
from plylake.support.errors import PlylakeError
from plylake.support.texts import count_lines

SNIFF_BYTES = 65536
PIECE_BYTES = 2**18
# Ends each group that is repeated possessively. Before Python 3.11.5, a round that fails halfway
# would otherwise keep what it had read.
OR_STOP = "|(?!)"
EXCERPT_CHARACTERS = 30
CONTROL_SHARE = 0.05  # random bytes have twice as many control characters, and text has none

TRUNCATED = "the file is truncated: it ends within or just before this record"
TOO_LONG = f"the record is longer than {limits.RECORD_BYTES // 2**20} MB"
DAMAGED = "the record holds NUL bytes or bytes of another encoding"

# Stand-ins for lines that cannot be given. Sound text has no NUL, so one test finds every fault.
_CUT_LINE, LONG_LINE = "\0cut", "\0long\n"
_FAULTS = {_CUT_LINE: TRUNCATED, LONG_LINE: TOO_LONG, LONG_LINE.rstrip(): TOO_LONG}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")


class Truncated(PlylakeError):
    """The file is known to end early. Raised after all the text that it does have."""

    def __str__(self) -> str:
        return f"{self.args[0]} is truncated. Download or copy it again."


class Line(NamedTuple):
    number: int  # from 1
    text: str  # without its line end; empty if there is a fault
    ended: bool  # only a file's last line can lack a line end
    fault: str | None  # TRUNCATED (once, last), TOO_LONG or DAMAGED


def excerpt(text: str) -> str:
    """A little of the input, quoted and on one line, for a message."""
    more = "..." if len(text) > EXCERPT_CHARACTERS else ""
    shown = "".join(each if each.isprintable() else " " for each in text[:EXCERPT_CHARACTERS])
    return f'"{shown}{more}"'


def _is_binary(text: str) -> bool:
    text = text[:SNIFF_BYTES]
    # A crash can leave a run of NULs in a log, but not in its first line.
    controls = len(_CONTROL.findall(re.sub(r"\0{16,}", "", text)))
    return "\0" in text.partition("\n")[0] or controls > max(1, CONTROL_SHARE * len(text))


def _decoded(file: DataFile, encoding: str | None, size: int) -> Iterator[bytes]:
    with file.open() as stream:
        data, begun, blank = iter(partial(stream.read, size), b""), False, 0
        try:
            for text in filter(None, in_utf8(data, encoding)):
                if not begun and _is_binary(text[: 4 * SNIFF_BYTES].decode(errors="ignore")):
                    raise PlylakeError(
                        f"{file.name} is not text. Check the path and `format`. UTF-32, and UTF-16 "
                        "with no byte-order mark, need --encoding or the mapping's `encoding`."
                    )
                begun = True
                blank = blank + max(map(text.count, b"\r\n")) if text.isspace() else 0
                if blank > limits.BLANK_LINES:
                    raise PlylakeError(
                        f"{file.name}, near byte {stream.tell():,}: over {limits.BLANK_LINES:,} "
                        "lines in a row are blank, which is the limit. Delete them."
                    )
                yield text
            if stream.raw.cut:
                raise EOFError
        except EOFError:
            raise Truncated(file.name) from None
        except UnicodeError as error:
            ahead = len(getattr(error, "object", "")) - getattr(error, "start", 0)
            raise PlylakeError(
                f"{file.name}, near byte {stream.tell() - ahead:,}: the text is not {encoding}. "
                "Correct --encoding or the mapping's `encoding`, or leave it out."
            ) from None


def _tidy(text: bytes) -> bytes:
    # DOS ends a file with Ctrl-Z, and files that were joined keep their byte-order marks.
    for mark in codecs.BOM_UTF8, b"\x1a":
        if mark[:1] in text:  # which is several times as fast as a `replace` that finds nothing
            text = text.replace(mark, b"")
    if b"\r" not in text:
        return text
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _pieces(file: DataFile, encoding: str | None, size: int) -> Iterator[bytes]:
    held = b""
    for text in _decoded(file, encoding, size):
        text = held + text
        end = len(text) - len(text[-2:]) + len(text[-2:].rstrip(b"\r"))
        text, held = text[:end], text[end:]  # the LF may be in the next piece
        yield _tidy(text)
    yield _tidy(held)


def pieces(file: DataFile, encoding: str | None = None) -> Iterator[str]:
    """The text, in pieces that end anywhere, with LF for every line end. May raise Truncated."""
    return (each.decode() for each in _pieces(file, encoding, PIECE_BYTES))


def _blocks(file: DataFile, encoding: str | None, size: int) -> Iterator[bytes]:
    """Runs of whole lines. Ask `fault_in` about any line that holds a NUL."""
    begun, too_long = b"", False
    try:
        for piece in _pieces(file, encoding, size):
            first, end = piece.find(b"\n"), piece.rfind(b"\n") + 1
            too_long |= len(begun) + (first if end else len(piece)) > limits.RECORD_BYTES
            if end:
                head, start = (LONG_LINE.encode(), first + 1) if too_long else (begun, 0)
                yield head + memoryview(piece)[start:end]
                begun, too_long = b"", False
            begun = b"" if too_long else begun + piece[end:]
    except Truncated:
        yield _CUT_LINE.encode()
    else:
        yield LONG_LINE.encode() if too_long else begun


def numbered_blocks(
    file: DataFile, encoding: str | None, pieces: int = 1
) -> Iterator[tuple[int, bytes]]:
    """The same, each of so many pieces, with its first line's number and no lines passed over."""
    number, start, stop = 1, file.passed_over.start, file.passed_over.stop
    for block in _blocks(file, encoding, pieces * PIECE_BYTES):
        after = number + count_lines(block)
        if after < start or number >= stop:
            yield number, block
        elif number < start or after >= stop:
            texts = list(io.BytesIO(block))
            yield number, b"".join(texts[: max(0, start - number)])
            yield stop, b"".join(texts[stop - number :])
        number = after


def fault_in(raw_line: str) -> str | None:
    return _FAULTS.get(raw_line, DAMAGED) if "\0" in raw_line else None


def lines_in(first: int, data: bytes) -> Iterator[Line]:
    """Blank ones too, but for long runs of them."""
    if len(block := data.decode()) <= SNIFF_BYTES or not block.isspace():
        for number, line in enumerate(io.StringIO(block), first):
            fault = fault_in(line)
            yield Line(number, "" if fault else line.removesuffix("\n"), line[-1] == "\n", fault)


def lines(file: DataFile, encoding: str | None = None) -> Iterator[Line]:
    """Raises PlylakeError for what is not text."""
    for block in numbered_blocks(file, encoding):
        yield from lines_in(*block)
