"""JSON and JSON Lines. People give either one the other's suffix, so the content decides."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import empty_file, probed, sparse_chunks
from plylake.ingest.readers.json.document import document_records
from plylake.ingest.readers.json.lines import line_records, parse_line
from plylake.ingest.text import Truncated, pieces


def _opening(file: DataFile, encoding: str | None) -> tuple[str, str]:
    """The first line that is not blank, and the start of what follows."""
    head = ""
    with suppress(Truncated):
        for piece in pieces(file, encoding):
            head = (head + piece).lstrip()
            if "\n" in head.rstrip() or len(head) > limits.RECORD_BYTES:
                break
    first, _, rest = head.partition("\n")
    return first.rstrip(), rest.lstrip()


def _is_in_lines(file: DataFile, options: Options, *, expected: bool) -> bool:
    first, rest = _opening(file, options.encoding)
    if not first:
        raise empty_file(file)
    if options.records is not None:
        return False
    if first.startswith("[") and not (options.columns and rest):
        return False
    if not first.startswith(("{", "[")) or not rest:
        return expected
    try:
        parse_line(first)
    except (ValueError, RecursionError):
        return expected and first.startswith('{"') and not first.endswith(("[", "{", ","))
    return True


def read_json(file: DataFile, options: Options, *, in_lines: bool) -> Iterator[Chunk]:
    if on_lines := _is_in_lines(file, options, expected=in_lines):
        records = probed(file, line_records(file, options), "JSON Lines")
    else:
        records = probed(file, document_records(file, options), "JSON", may_be_empty=True)
    yield from sparse_chunks(file, records, on_lines=on_lines)


JSON = Format(
    "json",
    "a JSON file",
    (".json",),
    partial(read_json, in_lines=False),
    sparse=True,
    resumable=True,
)
JSONL = Format(
    "jsonl",
    "a JSON Lines file",
    (".jsonl", ".ndjson"),
    partial(read_json, in_lines=True),
    sparse=True,
    resumable=True,
)
