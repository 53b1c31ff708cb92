"""Every format by name: those that come with plylake, and those that users register."""

import re
from collections import ChainMap, UserDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import IO, Any

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.mapping.nested import as_cell
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import Record, sparse_chunks
from plylake.ingest.text import TOO_LONG
from plylake.rules.records import Reject
from plylake.rules.registry import installed
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest

Read = Callable[[IO[bytes]], Iterable[Mapping[str, Any] | ValueError]]

PLUGINS = "plylake.readers"
TABLES = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")  # what a folder is searched for
WHEN_UNKNOWN = "csv"


class _Formats(UserDict[str, Any]):
    """Each is imported only once it is asked for."""

    def __getitem__(self, name: str) -> Format:
        if not isinstance(self.data[name], Format):
            self.data[name] = self.data[name]()
        found: Format = self.data[name]
        return found


def _built_in(name: str) -> Callable[[], Format]:
    module = {"csv": "delimited", "tsv": "delimited", "jsonl": "json", "pgn": "pgn.reader"}
    return partial(resolve_name, f"plylake.ingest.readers.{module.get(name, name)}:{name.upper()}")


FORMATS = _Formats({name: _built_in(name) for name in (*TABLES, "lines", "pgn", "sgf")})
FORMATS.update({name: load for spec in installed() for name, load in spec.formats.items()})
_registered: dict[str, Format] = {}
_ALL = ChainMap[str, Format](_registered, FORMATS)


def _record(position: int, given: Mapping[str, Any] | ValueError) -> Record | Reject:
    if isinstance(given, ValueError):
        return Reject(position, as_cell(str(given)) or "the reader refused it")
    fields = {str(name): as_cell(value) for name, value in given.items()}
    size = sum(len(each or "") for each in fields.values())
    is_long = size > limits.RECORD_BYTES
    return Reject(position, TOO_LONG) if is_long else Record(position, fields, size)


def _records(name: str, read: Read, file: DataFile) -> Iterator[Record | Reject]:
    position = 0
    try:
        with file.open() as stream:
            for given in read(stream):
                yield _record(position + 1, given)
                position += 1
    except PlylakeError:
        raise
    except Exception as error:
        raise PlylakeError(
            f"{file.name}, record {position + 1}: the reader {name!r} failed with {error!r}."
        ) from error


def register_reader(name: str, read: Read, suffixes: Sequence[str] = ()) -> None:
    """Let mappings say `format: name`.

    `read` takes a binary file, already decompressed, and yields a dict for each record, or a
    ValueError for one to reject. Folders are searched for files that end in `suffixes`.
    """
    if name in FORMATS or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise PlylakeError(f"{name!r} cannot name a reader: take a new name in lower case.")

    def chunks(file: DataFile, _: Options) -> Iterator[Chunk]:
        return sparse_chunks(file, _records(name, read, file))

    given = [suffixes] if isinstance(suffixes, str) else suffixes
    endings = tuple("." + each.lower().lstrip(".") for each in given or [name])
    _registered[name] = Format(name, f"a file of {name}", endings, chunks, sparse=True)


def find_format(name: str) -> Format:
    if name not in _ALL:
        for plugin in entry_points(group=PLUGINS, name=name):
            register_reader(name, plugin.load())
    if name not in _ALL:
        raise PlylakeError(f"`format`: there is no reader called {name!r}.{nearest(name, _ALL)}")
    return _ALL[name]


def format_of(file: DataFile, name: str | None) -> Format:
    if name:
        return find_format(name)
    fitting = (each for each in _ALL.values() if file.suffix in each.suffixes)
    # A .txt file could be anything, and is most often a table.
    return FORMATS[WHEN_UNKNOWN] if file.suffix == ".txt" else next(fitting, FORMATS[WHEN_UNKNOWN])


def patterns_of(name: str | None) -> list[str]:
    """What a folder is searched for when the mapping names no files."""
    formats = [find_format(name)] if name else [FORMATS[each] for each in TABLES]
    return [f"*{suffix}" for each in formats for suffix in each.suffixes]
