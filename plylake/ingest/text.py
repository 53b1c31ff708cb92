"""Text files as people save them: any line ending, and any of the common encodings."""

import codecs
import re
from pathlib import Path

SNIFF_BYTES = 65536


def _decode(data: bytes, *, whole: bool) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return codecs.getincrementaldecoder("utf-8-sig")().decode(data, final=whole)
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")


def _split(text: str) -> list[str]:
    # DOS ends a file with Ctrl-Z, and files that were joined keep their byte-order marks.
    return re.split(r"\r*\n|\r", text.rstrip("\x1a").replace("\ufeff", ""))


def read_lines(path: Path) -> list[str]:
    """Every line. The last is empty if the file ends with a line break."""
    return _split(_decode(path.read_bytes(), whole=True))


def first_lines(path: Path) -> list[str]:
    """Enough lines to tell what kind of file this is, or none if it is not text."""
    with path.open("rb") as file:
        text = _decode(file.read(SNIFF_BYTES), whole=False)
    return [] if "\0" in text else _split(text)
