"""Printing text and tables, even where the encoding is not UTF-8, as in a Windows pipe."""

import codecs
import io
import re
import sys
from collections.abc import Container, Iterable, Sequence

# A pipe has no width to fit, so nothing is folded there.
_UNLIMITED = 100_000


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


def printable(text: str) -> str:
    """One line with no control characters, so that text from a file cannot drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{ending}"


def table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, left: Container[int] = ()
) -> None:
    """Print text as a table. Columns align right, except those numbered in `left`."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        title = Text(printable(header))
        drawn.add_column(title, justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=_UNLIMITED)).print(drawn)
