"""NetHack's log of finished games: `key=value` fields, split by colons or by tabs."""

import re
from collections.abc import Iterator

from plylake.ingest.files import DataFile
from plylake.ingest.readers.base import Chunk, Format, Options
from plylake.ingest.readers.chunks import Record, probed, sparse_chunks
from plylake.ingest.text import TRUNCATED, excerpt, lines
from plylake.rules.records import Reject

KIND = "an xlogfile"
ENTRY = "entry"  # the id that a tournament puts before each line
USUAL_FIELDS = (
    *(ENTRY, "version", "points", "deathdnum", "deathlev", "maxlvl", "hp", "maxhp", "deaths"),
    *("deathdate", "birthdate", "uid", "role", "race", "gender", "align", "name", "death"),
    *("while", "conduct", "turns", "achieve", "realtime", "starttime", "endtime"),
    *("gender0", "align0", "flags"),
)
NO_FIELDS = "the line is not a list of key=value fields"

_KEY = r"([A-Za-z_][\w.-]{0,99})="
_OPENING = re.compile(rf"(?:([^\s=]+) +)?(?={_KEY})")
# Only a key makes a separator one, since a cause of death may quote a name with a colon in it.
_BY_COLONS, _BY_TABS = re.compile(f":{_KEY}"), re.compile(f"\t{_KEY}")


def _record(number: int, text: str) -> Record | Reject:
    if not (opening := _OPENING.match(text)):
        return Reject(number, NO_FIELDS)
    separator, splitter = ("\t", _BY_TABS) if _BY_TABS.search(text) else (":", _BY_COLONS)
    parts = splitter.split(separator + text[opening.end() :].removesuffix(separator))
    keys, values = parts[1::2], parts[2::2]
    if len(keys) < 2:
        return Reject(number, NO_FIELDS)
    if opening[1]:
        keys, values = [ENTRY, *keys], [opening[1], *values]
    fields = {key: value or None for key, value in zip(keys, values, strict=True)}
    if len(fields) < len(keys):
        twice = next((a for a, b in zip(keys, fields, strict=False) if a != b), keys[len(fields)])
        return Reject(number, f"the line has {excerpt(twice)} twice, as if two had run together")
    return Record(number, fields, len(text))


def _records(file: DataFile, options: Options) -> Iterator[Record | Reject]:
    last_key = None
    for number, text, ended, fault in lines(file, options.encoding):
        if fault:
            yield Reject(number, fault)
        elif text := text.strip():
            record = _record(number, text)
            fields = record.fields if isinstance(record, Record) else {}
            if not ended and last_key and not fields.get(last_key):
                record = Reject(number, TRUNCATED)
            last_key = next((key for key in reversed(fields) if fields[key]), last_key)
            yield record


def read_xlogfile(file: DataFile, options: Options) -> Iterator[Chunk]:
    yield from sparse_chunks(file, probed(file, _records(file, options), KIND), on_lines=True)


XLOGFILE = Format(
    "xlogfile",
    KIND,
    (".xlogfile", ".xlog"),
    read_xlogfile,
    sparse=True,
    usual_columns=USUAL_FIELDS,
    resumable=True,
)
