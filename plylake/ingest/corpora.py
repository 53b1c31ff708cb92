"""A corpus is a mapping file: one in a game's mappings/, or a user's own.

Its YAML is read and checked without opening any data.
"""

import hashlib
import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import yaml
from pydantic import ValidationError

from plylake.ingest import limits
from plylake.ingest.decoding import decode
from plylake.ingest.files import DataFile, find_files
from plylake.ingest.formats import find_format, patterns_of
from plylake.ingest.mapping.spec import Join, Keys, Mapping, Moves, Seats, Unchecked, Value
from plylake.ingest.stated_games import first_stated_game
from plylake.ingest.stream import Stream
from plylake.rules.registry import checked_games, installed
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.support.names import nearest
from plylake.support.stores import located
from plylake.warehouse.rules import HOW_TO_GET_RULES, checks_new_games
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

Document = dict[str, Any]

_KEYS_UNDER: dict[str, type[Keys]] = {"seats": Seats, "moves": Moves, "join": Join}

_FILES = (path for spec in installed() for path in spec.files("mappings/*.yml"))
BUILT_IN = dict(sorted({path.stem: path for path in _FILES}.items()))
MOST_EXTENDS = 8

_SHARED = ("game", "source", "namespace")
_MERGED = ("tags", "telemetry")
_ORDER = "order.txt"  # of a source's saved copies, since copying a workspace loses their times


class _Loader(yaml.SafeLoader):  # type: ignore[misc]  # PyYAML has no types
    """Every scalar is text, so `007`, `1-0`, `on` and `no` stay as they are written."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few aliases can stand for gigabytes.
        if self.check_event(yaml.AliasEvent):
            problem, mark = "aliases are not read; use `extends`", self.peek_event().start_mark
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = [key.value for key, _ in node.value]
        for at, (key, _) in enumerate(node.value):
            if key.value in names[:at]:
                problem = f"the key {key.value!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:null", re.compile(r"^(?:~|null|)$"), ["~", "n", ""]
)


def read_documents(data: bytes, name: str) -> list[Document]:
    if len(data) > limits.MAPPING_BYTES:
        raise PlylakeError(f"{name} is too large for a mapping. Is it the data?")
    try:
        documents = [each for each in yaml.load_all(decode(data), _Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise PlylakeError(
            f"{name}{line}: {error.problem}. Text with `: `, `#`, or a comma inside braces needs "
            "quotes round it."
        ) from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise PlylakeError(f"{name} is not YAML.") from error
    if not documents or not all(isinstance(each, dict) for each in documents):
        raise PlylakeError(f"{name} is not a mapping: it should hold lines such as `game: chess`.")
    # Stored copies of mappings may have this key, which means nothing.
    return [{key: x for key, x in each.items() if key != "use_rules"} for each in documents]


def _explain(error: Any) -> str:
    path = [part for part in error["loc"] if isinstance(part, str) and "[" not in part]
    key = ".".join(path)
    if error["type"] == "extra_forbidden":
        model = _KEYS_UNDER.get(path[-2], Value) if len(path) > 1 else Mapping
        known = [field.alias or name for name, field in model.model_fields.items()]
        return f"`{key}` is not a key.{nearest(path[-1], known)}"
    if error["type"] == "missing":
        return f"`{key}` is needed."
    if error["type"] == "model_type":
        return f"`{key}`: give a column, SQL, or keys under it."
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"`{key}`: {message}." if key else f"{message}."


def _check(mapping: Mapping) -> None:
    """What its keys cannot tell by themselves."""
    for reading in (mapping, *mapping.join):
        if reading.format:
            find_format(reading.format)
    for hidden in mapping.hidden:
        if hidden not in (names := mapping.telemetry_names):
            hint = nearest(hidden, names)
            raise PlylakeError(f"`not_features`: no telemetry is {hidden!r}.{hint}")
    moves = mapping if mapping.per == "move" else mapping.moves
    hint = nearest(mapping.game, checked_games())
    if isinstance(mapping, Unchecked):
        hint = f" This workspace holds it without them. To have them, {HOW_TO_GET_RULES}"
    if mapping.has_rules:
        if moves and not moves.move:
            raise PlylakeError(f"{mapping.game} has rules to check, so its moves need `move`.")
    elif mapping.setup or mapping.given_plies:
        raise PlylakeError("`setup` and `given_plies` need a game with rules.")
    elif mapping.per == "game" and not mapping.seats:
        raise PlylakeError(
            f"`seats` is needed, since there are no rules for {mapping.game!r}.{hint}"
        )
    elif mapping.per == "move" and not (mapping.player or mapping.seat):
        raise PlylakeError("`player` or `seat` is needed, to say whose a move is.")


def _checked(document: Document, name: str, kind: type[Mapping]) -> Mapping:
    try:
        mapping = kind(**{str(key): each for key, each in document.items() if each is not None})
        _check(mapping)
    except ValidationError as error:
        # A misspelled key is also a missing one, and the spelling is the news.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise PlylakeError(f"{name}: {_explain(first)}") from error
    except PlylakeError as error:
        raise PlylakeError(f"{name}: {error}") from error
    return mapping


@dataclass(frozen=True)
class Corpus:
    """One source's mappings, one for each kind of file that it has."""

    game: str
    source: str
    documents: Sequence[Document]
    mappings: Sequence[Mapping]

    def with_encoding(self, encoding: str | None) -> Self:
        """The saved copy stays as it is, since the next file may be in another."""
        return replace(self, mappings=[each.with_encoding(encoding) for each in self.mappings])

    @property
    def _patterns(self) -> list[str]:
        return [pattern for mapping in self.mappings for pattern in file_patterns(mapping)]

    def for_game_in(self, paths: Iterable[str | os.PathLike[str]]) -> Self:
        """For the first game that the files state, if its records state any."""
        if not (first := self.mappings[0]).stated_game:
            return self
        # A look at a pipe would use it up.
        if not (files := [x for x in map(located, paths) if not (x.is_fifo() or x.is_socket())]):
            return self
        plans = (plan for stream in self.streams(files) for plan in stream.plans)
        game = first_stated_game(first, plans) or self.game
        documents = [each | {"game": game} for each in self.documents]
        mappings = [each.model_copy(update={"game": game}) for each in self.mappings]
        return replace(self, game=game, documents=documents, mappings=mappings)

    def check_rules(self, workspace: Workspace) -> None:
        """Refuse games that the workspace would hold beside others of their name."""
        is_checked = checks_new_games(workspace, self.game)
        has_checks = self.game in checked_games()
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
            if any(map(file.matches, file_patterns(mapping))):
                return number
        return 0 if file.named and len(self.mappings) == 1 else None

    def streams(self, paths: Iterable[str | os.PathLike[str]]) -> list[Stream]:
        """The files to read, by mapping. They are not yet opened."""
        if not (given := list(paths)):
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
            where = located(paths[0]) if len(paths) == 1 else "those paths"
            raise PlylakeError(f"Nothing under {where} is {kind} ({', '.join(self._patterns)}).")

    @cached_property
    def _text(self) -> bytes:
        return str(yaml.safe_dump_all(self.documents, sort_keys=False, allow_unicode=True)).encode()

    def save(self, workspace: Workspace) -> None:
        """Keep a copy that needs no other file. It is named for its content."""
        text, folder = self._text, workspace.mappings(self.game, self.source)
        with replacing(folder / (name := f"{hashlib.sha256(text).hexdigest()[:12]}.yml")) as draft:
            draft.write_bytes(text)
        others = [each.name for each in saved_copies(folder) if each.name != name]
        with replacing(folder / _ORDER) as draft:
            draft.write_text("\n".join([name, *others]))


def saved_copies(folder: Path) -> list[Path]:
    """One source's mapping files, the last used first. Those that `_ORDER` lacks go by age."""
    order = (folder / _ORDER).read_text().split() if (folder / _ORDER).exists() else []
    newest_first = sorted(folder.glob("*.yml"), key=lambda each: -each.stat().st_mtime)
    return sorted(newest_first, key=lambda each: [*order, each.name].index(each.name))


def file_patterns(mapping: Mapping) -> list[str]:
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
    mappings = [_checked(x, path.name, Unchecked if is_unchecked else Mapping) for x in documents]
    if len({(each.game, each.source) for each in mappings}) > 1:
        raise PlylakeError(f"{path.name}: the mappings in one file must share `game` and `source`.")
    return Corpus(mappings[0].game, mappings[0].source, documents, mappings)


@cache
def built_in_corpora(game: str | None = None) -> dict[str, Corpus]:
    """Those in one game's folder, or in every game's."""
    specs = [spec for spec in installed() if game in (None, spec.name)]
    return {x.stem: load_corpus(x) for spec in specs for x in spec.files("mappings/*.yml")}
