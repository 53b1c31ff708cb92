"""A mapping for new players' logs, which may have no ratings and no results yet."""

from collections.abc import Iterable
from typing import Any, TypeVar

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.spec import Mapping, Mover

Spec = TypeVar("Spec", bound=Mover)

_LABELS = ("rating", "family", "agent", "match")
_RESULTS = ("score", "payoff", "place", "winner", "winning_seat")


def _without(spec: Spec, keys: Iterable[str], hidden: list[str]) -> Spec:
    changes: dict[str, Any] = {key: None for key in keys if hasattr(spec, key)}
    changes["telemetry"] = {key: each for key, each in spec.telemetry.items() if key not in hidden}
    return spec.model_copy(update=changes)


def unlabelled(mapping: Mapping, file: DataFile, *, with_results: bool = False) -> Mapping:
    """A join goes too if its file is not there, as it may have been only for the labels.

    Results come with the ratings that are there, since beating a rated player says the most.
    """
    if mapping.per == "player":
        return mapping
    # A game with rules may have its losses from evaluations, which are no features themselves.
    hidden = [] if mapping.has_rules else mapping.hidden
    keys = _LABELS[1:] if with_results else (*_LABELS, *_RESULTS)
    ratings = [each.rating.column for each in mapping.seat_specs if each.rating]
    changes: dict[str, Any] = {
        "tags": {},
        "optional": [*mapping.optional, *filter(None, ratings if with_results else ())],
        "seats": [_without(each, keys, hidden) for each in mapping.seats],
        "moves": mapping.moves and _without(mapping.moves, keys, hidden),
        "join": [each for each in mapping.join if any(map(file.beside, each.files))],
    }
    return _without(mapping, keys, hidden).model_copy(update=changes)
