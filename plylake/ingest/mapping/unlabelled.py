"""A mapping for new players' logs, which may have no ratings and no results yet."""

from typing import Any, TypeVar

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.spec import Mapping, Mover

Spec = TypeVar("Spec", bound=Mover)

_OF_A_SEAT = ("rating", "score", "payoff", "place", "family", "agent")
_OF_A_GAME = ("winner", "winning_seat", "match")


def _without(spec: Spec, hidden: list[str]) -> Spec:
    changes: dict[str, Any] = {key: None for key in _OF_A_SEAT if hasattr(spec, key)}
    changes["telemetry"] = {key: each for key, each in spec.telemetry.items() if key not in hidden}
    return spec.model_copy(update=changes)


def unlabelled(mapping: Mapping, file: DataFile) -> Mapping:
    """A join goes too if its file is not there, as it may have been only for the labels."""
    if mapping.per == "player":
        return mapping
    # A game with rules may have its losses from evaluations, which are no features themselves.
    hidden = [] if mapping.has_rules else mapping.hidden
    changes: dict[str, Any] = {
        **dict.fromkeys(_OF_A_GAME),
        "tags": {},
        "seats": [_without(each, hidden) for each in mapping.seats],
        "moves": mapping.moves and _without(mapping.moves, hidden),
        "join": [each for each in mapping.join if any(map(file.beside, each.files))],
    }
    return _without(mapping, hidden).model_copy(update=changes)
