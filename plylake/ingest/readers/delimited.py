"""CSV and its relatives, with any of the usual separators."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.blocks import Block, Lines, regular_block
from plylake.ingest.readers.chunks import empty_file
from plylake.ingest.readers.header import SAMPLE_ROWS, Header, Row, extent, find_header
from plylake.ingest.readers.table import table_chunks
from plylake.ingest.text import TRUNCATED, Line, excerpt, numbered_blocks
from plylake.rules.records import Reject
from plylake.support.errors import PlylakeError
from plylake.support.parallel import read_ahead

# A quoted cell whose every line looks like a row, and which holds this many separators, is rows.
SWALLOWED_SEPARATORS = 3
SAMPLE_CHARACTERS = 2**19
STRAY_QUOTE = "a quotation mark on this line is not closed, or is out of place"

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t"}
_SEPARATOR_LINE = re.compile(r'"?sep=([^"])"?[,;\s]*', re.IGNORECASE)
_OTHER_KINDS = {
    "JSON": re.compile(r'(?:\[\s*)?\{\s*"[^"]*"\s*:|(?:\[\s*\{?|\{)$'),
    "PGN": re.compile(r'\[\w+ "[^"]*"\]$'),
    "GGF": re.compile(r"(?:\d+ )?\(;GM\["),
    "HTML or XML": re.compile(r"<(?:!doctype|html|\?xml)", re.IGNORECASE),
}

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.RECORD_BYTES))


def _parse(texts: Iterable[str], separator: str, escape: str | None = None) -> list[str] | None:
    rows = csv.reader(
        texts, delimiter=separator, skipinitialspace=True, strict=True, escapechar=escape
    )
    with suppress(csv.Error):
        return next(rows)
    return None


def _split(text: str, separator: str) -> list[str]:
    if separator == " ":
        return text.split()
    cells = text.split(separator)
    return [cell.lstrip(" ") for cell in cells] if " " in text else cells


def _parse_loosely(text: str, separator: str) -> list[str] | None:
    """A line with spaces after its quotes, backslash escapes, or quotes that are just text."""
    trimmed = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text)
    if cells := _parse([trimmed], separator):
        return cells
    if '\\"' in text:
        return _parse([trimmed], separator, escape="\\")
    cells = _split(text, separator)
    return None if any(cell.count('"') % 2 for cell in cells) else cells


def _continued(first: Line, ahead: Iterator[Line], taken: list[Line]) -> Iterator[str]:
    """The lines that a quoted cell may run over. Those after the first are added to `taken`."""
    yield first.text + "\n"
    size = len(first.text)
    for line in ahead:
        taken.append(line)
        size += len(line.text) + 1
        if line.fault or size > limits.RECORD_BYTES:
            return
        yield line.text + "\n"


def _run_on(
    first: Line, ahead: Iterator[Line], separator: str, width: int | None
) -> tuple[Row | Reject | None, list[Line]]:
    """The record that an open quote begins, if it does begin one, and the lines looked at."""
    taken: list[Line] = []
    cells = _parse(_continued(first, ahead, taken), separator)
    last = taken[-1] if taken else first
    like_rows = [line.text.count(separator) + 1 == width for line in taken if not line.fault]
    if cells is None:
        at_end = next(ahead, None) is None
        # A stray quote in the last line of a whole file is no sign of a cut.
        is_cut = at_end and not any(like_rows) and (bool(taken) or not first.ended)
        return (Reject(first.number, TRUNCATED) if is_cut else None), taken
    if width and len(cells) != width and any(like_rows):
        return None, taken
    held = sum(cell.count(separator) for cell in cells if "\n" in cell)
    if width and all(like_rows) and held >= max(SWALLOWED_SEPARATORS, (width - 1) * len(taken)):
        return None, taken
    return Row(first.number, cells, last.ended), taken


def _rows(
    source: Lines, separator: str, width: int | None, *, in_blocks: bool = False
) -> Iterator[Row | Reject | Block]:
    searched = 0  # a quote that opens before this line is known not to close, which saves a search
    for line in source.taken(
        partial(regular_block, separator, width if in_blocks and width else 0)
    ):
        if isinstance(line, Block):
            yield line
            continue
        number, text, ended, fault = line
        if fault:
            yield Reject(number, fault)
        elif '"' not in text:
            yield Row(number, _split(text, separator), ended)
        elif cells := _parse([text], separator):
            yield Row(number, cells, ended)
        else:
            record = None
            if number >= searched and _parse([text + '"'], separator):  # it leaves a quote open
                record, taken = _run_on(line, source.ahead(), separator, width)
                searched = number + len(taken)
            if record:
                source.skip(len(taken))
            elif cells := _parse_loosely(text, separator):
                record = Row(number, cells, ended)
            yield record or Reject(number, STRAY_QUOTE)


def _sample(source: Lines) -> list[Line]:
    """The first lines, from the first that is not blank."""
    sample: list[Line] = []
    size = filled = 0
    for line in source.taken(lambda *_: None):
        if isinstance(line, Line) and (sample or line.fault or line.text.strip()):
            sample.append(line)
            size += len(line.text) + 1
            filled += bool(line.text.strip(",;|\t "))
        if filled >= SAMPLE_ROWS or size >= SAMPLE_CHARACTERS:
            break
    return sample


def _check_kind(file: DataFile, first: Line) -> None:
    if first.fault:
        raise PlylakeError(f"{file.name}, line {first.number}: {first.fault}. Check the file.")
    for kind, opening in _OTHER_KINDS.items():
        if opening.match(first.text.strip()):
            raise PlylakeError(
                f"{file.name} looks like {kind}, not a table. Check the file, and `format`."
            )


def _given_separator(file: DataFile, separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\\\r\n':
        raise PlylakeError(
            f"{file.name}: {excerpt(separator)} cannot separate fields. "
            "Set `separator` to one character, such as ; or |."
        )
    return separator


def _layout(
    file: DataFile, sample: list[Line], separators: str, options: Options
) -> tuple[str, Header]:
    headers = {}
    for separator in separators:
        found = _rows(Lines(held=sample), separator, None)
        if rows := [each for each in found if isinstance(each, Row) and extent(each.cells)]:
            headers[separator] = find_header(rows, options)
    if not headers or not any(line.text.strip(separators + " ") for line in sample):
        raise PlylakeError(f"{file.name} has no header and no rows. Check the file.")
    return max(headers.items(), key=lambda each: each[1].fit)


def delimited_rows(
    file: DataFile, options: Options, separators: str = ",;\t|"
) -> tuple[str, Header, Iterator[Row | Reject | Block]]:
    """The separator, the header, and the rows below it. Of equal `separators` the first wins."""
    source = Lines(numbered_blocks(file, options.encoding))
    if not (sample := _sample(source)):
        raise empty_file(file)
    _check_kind(file, sample[0])
    if declared := _SEPARATOR_LINE.fullmatch(sample[0].text):
        separators, sample = _given_separator(file, declared[1]), sample[1:]
    if options.separator:
        separators = _given_separator(file, options.separator)
    separator, header = _layout(file, sample, separators, options)
    source.put_back(line for line in sample if line.number >= header.position)
    rows = _rows(source, separator, len(header.cells), in_blocks=True)
    if header.position:
        next(rows)
    return separator, header, rows


def _read(file: DataFile, options: Options, separators: str = ",;\t|") -> Iterator[Chunk]:
    separator, header, rows = delimited_rows(file, options, separators)
    return read_ahead(table_chunks(file, header, rows, options, separator=separator), 3)


_read_tabs = partial(_read, separators="\t,;|")
CSV = Format("csv", "a CSV file", (".csv", ".txt"), _read, resumable=True)
TSV = Format("tsv", "a tab-separated file", (".tsv", ".tab"), _read_tabs, resumable=True)
