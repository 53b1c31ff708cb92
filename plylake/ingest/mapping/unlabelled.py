"""A mapping for new players' logs, which may have no ratings and no results yet."""

import re
from typing import Any, TypeVar

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.spec import Mapping, Mover

Spec = TypeVar("Spec", bound=Mover)

_LABELS = ("family", "match")
_RESULTS = ("rating", "score", "payoff", "place", "winner", "winning_seat")
_A_COLUMN = re.compile(r"(?i)(?!true$|false$)\w+")


def unlabelled(mapping: Mapping, file: DataFile, *, with_results: bool = False) -> Mapping:
    """A join goes too if its file is not there, as it may have been only for the labels.

    Results come with the ratings that are there, since beating a rated player says the most. A
    column that marks bots stays too, since it tells a bot from a person with the same id.
    """
    # A game with rules may have its losses from evaluations, which are no features themselves.
    hidden = [] if mapping.has_rules else mapping.hidden
    unwanted = _LABELS if with_results else (*_LABELS, *_RESULTS)
    optional = [each.rating.column for each in mapping.seat_specs if each.rating and with_results]

    def stripped(spec: Spec) -> Spec:
        changes: dict[str, Any] = {key: None for key in unwanted if hasattr(spec, key)}
        changes["telemetry"] = {name: x for name, x in spec.telemetry.items() if name not in hidden}
        if spec.agent and _A_COLUMN.fullmatch(spec.agent.column or ""):
            optional.append(spec.agent.column)
        else:
            changes["agent"] = None
        return spec.model_copy(update=changes)

    changes: dict[str, Any] = {
        "tags": {},
        "seats": list(map(stripped, mapping.seats)),
        "moves": mapping.moves and stripped(mapping.moves),
        "join": [each for each in mapping.join if any(map(file.beside, each.files))],
    }
    bare = stripped(mapping)
    changes["optional"] = [*mapping.optional, *filter(None, optional)]
    return bare.model_copy(update=changes)
