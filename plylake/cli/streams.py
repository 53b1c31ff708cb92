"""Printing where the encoding is not UTF-8, as in a pipe on Windows."""

import codecs
import io
import sys


def _spelt_out(error: UnicodeError) -> tuple[str, int]:
    escaped, end = codecs.backslashreplace_errors(error)
    return str(escaped).replace(r"\u03c1", "rho"), end


def spell_out_missing_characters() -> None:
    """For text that people read, which keeps the encoding that their console expects."""
    codecs.register_error("spelt_out", _spelt_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
            stream.reconfigure(errors="spelt_out")


def print_in_utf8() -> None:
    """For text that programs read, which must lose nothing. Windows then adds no \\r either."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
