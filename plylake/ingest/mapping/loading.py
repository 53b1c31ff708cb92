"""From YAML text to checked mappings. Nothing here opens a data file."""

import re
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from plylake.ingest import limits
from plylake.ingest.decoding import decode
from plylake.ingest.formats import find_format
from plylake.ingest.mapping import spec
from plylake.ingest.mapping.spec import Mapping
from plylake.rules.registry import checked_games
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.warehouse.rules import HOW_TO_GET_RULES

Document = dict[str, Any]

_KEYS_UNDER: dict[str, type[spec.Keys]] = {
    "seats": spec.Seats,
    "moves": spec.Moves,
    "join": spec.Join,
}


class _Loader(yaml.SafeLoader):  # type: ignore[misc]  # PyYAML has no types
    """Every scalar is text, so `007`, `1-0`, `on` and `no` stay as they are written."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few aliases can stand for gigabytes.
        if self.check_event(yaml.AliasEvent):
            mark = self.peek_event().start_mark
            raise yaml.MarkedYAMLError(
                problem="aliases are not read; use `extends`", problem_mark=mark
            )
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
        model = _KEYS_UNDER.get(path[-2], spec.Value) if len(path) > 1 else Mapping
        known = [field.alias or name for name, field in model.model_fields.items()]
        return f"`{key}` is not a key.{nearest(path[-1], known)}"
    if error["type"] == "missing":
        return f"`{key}` is needed."
    if error["type"] == "model_type":
        return f"`{key}`: give a column, SQL, or keys under it."
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"`{key}`: {message}." if key else f"{message}."


def _check_game(mapping: Mapping) -> None:
    moves, hint = mapping.move_spec, nearest(mapping.game, checked_games())
    if isinstance(mapping, spec.Unchecked):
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


def checked(document: Document, name: str, kind: type[Mapping] = Mapping) -> Mapping:
    try:
        mapping = kind(**{str(key): each for key, each in document.items() if each is not None})
        for reading in (mapping, *mapping.join):
            if reading.format:
                find_format(reading.format)
        for hidden in mapping.hidden:
            if hidden not in (names := mapping.telemetry_names):
                raise PlylakeError(
                    f"`not_features`: no telemetry is {hidden!r}.{nearest(hidden, names)}"
                )
        _check_game(mapping)
    except ValidationError as error:
        # A misspelled key is also a missing one, and the spelling is the news.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise PlylakeError(f"{name}: {_explain(first)}") from error
    except PlylakeError as error:
        raise PlylakeError(f"{name}: {error}") from error
    return mapping
