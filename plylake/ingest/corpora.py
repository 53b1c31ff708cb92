"""A corpus is a mapping file: one in a game's mappings/, or a user's own."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import yaml

from plylake.ingest import limits
from plylake.ingest.files import DataFile, find_files
from plylake.ingest.formats import find_format, patterns_of
from plylake.ingest.mapping.loading import Document, checked, read_documents
from plylake.ingest.mapping.spec import Mapping, Unchecked
from plylake.ingest.stream import Stream
from plylake.rules.registry import checked_games, installed
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.rules import HOW_TO_GET_RULES, checks_new_games
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_FILES = (path for spec in installed() for path in spec.files("mappings/*.yml"))
BUILT_IN = dict(sorted({path.stem: path for path in _FILES}.items()))
MOST_EXTENDS = 8

_SHARED = ("game", "source", "namespace")
_MERGED = ("tags", "telemetry")
_ORDER = "order.txt"  # of a source's saved copies, since copying a workspace loses their times


@dataclass(frozen=True)
class Corpus:
    """One source's mappings, one for each kind of file that it has."""

    documents: Sequence[Document]
    mappings: Sequence[Mapping]

    @property
    def game(self) -> str:
        return self.mappings[0].game

    @property
    def source(self) -> str:
        return self.mappings[0].source

    @property
    def _patterns(self) -> list[str]:
        return [pattern for mapping in self.mappings for pattern in _patterns(mapping)]

    def with_encoding(self, encoding: str | None) -> Self:
        """The saved copy stays as it is, since the next file may be in another."""
        return replace(self, mappings=[each.with_encoding(encoding) for each in self.mappings])

    def check_rules(self, workspace: Workspace) -> None:
        """Refuse games that the workspace would hold beside others of their name."""
        is_checked, has_checks = (
            checks_new_games(workspace, self.game),
            self.game in checked_games(),
        )
        if is_checked and not has_checks:
            raise PlylakeError(
                f"In this workspace agents have played {self.game}, by rules that cannot check "
                "logs. Give the game another name in the mapping."
            )
        if has_checks and not is_checked:
            log.warning(
                "This workspace holds %s without rules, so these games are not checked either. To "
                "have them checked and judged, %s",
                self.game,
                HOW_TO_GET_RULES,
            )

    def _mapping_of(self, file: DataFile) -> int | None:
        for number, mapping in enumerate(self.mappings):
            if any(map(file.matches, _patterns(mapping))):
                return number
        return 0 if file.named and len(self.mappings) == 1 else None

    def streams(self, paths: Iterable[str | os.PathLike[str]]) -> list[Stream]:
        """The files to read, by mapping. They are not yet opened."""
        if not (given := [Path(each) for each in paths]):
            raise PlylakeError("Name at least one file or folder.")
        joined = [each for one in self.mappings for join in one.join for each in join.files]
        files = find_files(given, [*self._patterns, *(each.rpartition("/")[2] for each in joined)])
        streams = [
            Stream(mapping, [file for file in files if self._mapping_of(file) == number], files)
            for number, mapping in enumerate(self.mappings)
        ]
        for file in files:
            looked_up = any(stream.looks_up(file) for stream in streams)
            if file.named and self._mapping_of(file) is None and not looked_up:
                raise PlylakeError(
                    f"{file.name} is named like none of {', '.join(self._patterns)}."
                )
        return [stream for stream in streams if stream.plans]

    def check(self, streams: Sequence[Stream], paths: Sequence[str | os.PathLike[str]]) -> None:
        """Refuse a wrong file before any work."""
        for stream in streams:
            stream.check()
        if not any(stream.plans for stream in streams):
            form = self.mappings[0].format if len(self.mappings) == 1 else None
            kind = find_format(form).kind if form else "a file for this mapping"
            where = Path(paths[0]) if len(paths) == 1 else "those paths"
            raise PlylakeError(f"Nothing under {where} is {kind} ({', '.join(self._patterns)}).")

    def save(self, workspace: Workspace) -> None:
        """Keep a copy that needs no other file. It is named for its content."""
        text = yaml.safe_dump_all(self.documents, sort_keys=False, allow_unicode=True).encode()
        folder = workspace.mappings(self.game, self.source)
        with replacing(folder / (name := f"{hashlib.sha256(text).hexdigest()[:12]}.yml")) as draft:
            draft.write_bytes(text)
        others = [each.name for each in saved_copies(folder) if each.name != name]
        with replacing(folder / _ORDER) as draft:
            draft.write_text("\n".join([name, *others]))


def saved_copies(folder: Path) -> list[Path]:
    """One source's mapping files, the last used first. Those that `_ORDER` lacks go by age."""
    order = (folder / _ORDER).read_text().split() if (folder / _ORDER).exists() else []
    return sorted(
        folder.glob("*.yml"),
        key=lambda x: ([*order, x.name].index(x.name), -x.stat().st_mtime),
    )


def _patterns(mapping: Mapping) -> list[str]:
    return mapping.files or patterns_of(mapping.format)


def _locate(name: str | os.PathLike[str], folder: Path) -> Path:
    if isinstance(name, str) and name in BUILT_IN:
        return BUILT_IN[name]
    if (path := folder / Path(name).expanduser()).is_file() or path.is_fifo():
        return path
    raise PlylakeError(
        f"{os.fspath(name)!r} is neither a mapping file nor a built-in corpus. "
        f"Choose from: {', '.join(BUILT_IN)}."
    )


def _extended(document: Document, path: Path, depth: int) -> Document:
    if (name := document.pop("extends", None)) is None:
        return document
    if not isinstance(name, str) or depth == MOST_EXTENDS:
        raise PlylakeError(f"{path.name}: `extends` takes one mapping, which may not lead back.")
    base, *others = _documents(_locate(name, path.parent), depth + 1)
    if others:
        raise PlylakeError(f"{path.name}: {name} has several mappings, so it cannot be extended.")
    base.pop("source", None)
    for key in _MERGED:
        if isinstance(base.get(key), dict) and isinstance(document.get(key), dict):
            document[key] = base[key] | document[key]
    return base | document


def _documents(path: Path, depth: int = 0) -> list[Document]:
    with path.open("rb") as file:
        documents = read_documents(file.read(limits.MAPPING_BYTES + 1), path.name)
    return [_extended(each, path, depth) for each in documents]


def source_named_for(path: Path) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", path.name.partition(".")[0].lower()).strip("_")[:50]
    return name if name[:1].isalpha() and name != "null" else f"corpus_{name}".rstrip("_")


def load_corpus(
    name: str | os.PathLike[str], source: str | None = None, workspace: Workspace | None = None
) -> Corpus:
    """A built-in corpus or a mapping file, checked without opening any data.

    It goes without its game's rules if `workspace` holds the game without them.
    """
    path = _locate(name, Path())
    first, *_ = documents = _documents(path)
    shared = {"source": source_named_for(path)}
    shared |= {key: first[key] for key in _SHARED if first.get(key) is not None}
    chosen = {} if source is None else {"source": source}
    documents = [shared | each | chosen for each in documents]
    game = first.get("game")
    is_unchecked = workspace and game in checked_games() and not checks_new_games(workspace, game)
    mappings = [checked(x, path.name, Unchecked if is_unchecked else Mapping) for x in documents]
    if len({(each.game, each.source) for each in mappings}) > 1:
        raise PlylakeError(f"{path.name}: the mappings in one file must share `game` and `source`.")
    return Corpus(documents, mappings)


@cache
def built_in_corpora(game: str | None = None) -> dict[str, Corpus]:
    """Those in one game's folder, or in every game's."""
    specs = [spec for spec in installed() if game in (None, spec.name)]
    return {x.stem: load_corpus(x) for spec in specs for x in spec.files("mappings/*.yml")}
