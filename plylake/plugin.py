"""What a plug-in game needs. Every query loads every game's spec, so this is quick to import."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from plylake.agents.settings import Ranges
from plylake.rules.plain import CHANCE, Rules
from plylake.rules.spec import GameSpec, lazily

__all__ = ["CHANCE", "GameSpec", "Rules", "check_game", "game_spec", "lazily"]

_RANGES = Ranges(
    agents=60, games=16, training_games=1, flaws=("noisy", "careless", "quirky"), unit=0.01
)
_THRESHOLDS = {"mistake_loss": 0.2, "blunder_loss": 0.5}
# What the lake and dbt/game_template put beside a game's facts.
_ADDED_COLUMNS = ("batch", "played_at", "rating", "tier", "handed_win", "missed_win")


def _check_facts(facts: Mapping[str, type]) -> None:
    """A bad column would stop the queries of every game."""
    from plylake.warehouse.schema import FACTS, TABLES

    taken = {*FACTS.names, *TABLES["moves"].schema.names, *_ADDED_COLUMNS}
    for name, kind in facts.items():
        if name in taken or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise ValueError(f"a fact needs a lower-case name of its own, and {name!r} is none")
        if kind not in (bool, int, float):
            raise ValueError(f"the fact {name} must be bool, int or float")


def game_spec(name: str, rules: Rules, **fields: Any) -> GameSpec:
    """A game with a judge and agents, from its rules alone. `fields` are those of `GameSpec`."""
    if not isinstance(rules, Rules):
        raise TypeError(f"game_spec needs an instance of a subclass of Rules, and got {rules!r}")
    if rules.facts:
        _check_facts(rules.facts)
    usual: dict[str, Any] = {
        "rules": partial(lazily("plylake.rules.plain.loading:plain_game"), name, rules),
        "facts": rules.facts,
        "judges": {x: lazily(f"plylake.judges.tree_search:{x}") for x in ("fast", "strong")},
        "ranges": _RANGES,
        "dial_agents": lazily("plylake.agents.flaws:tree_searchers"),
    }
    if folder := fields.get("folder"):
        fields["folder"] = Path(folder)
    thresholds = _THRESHOLDS | fields.pop("thresholds", {})
    if unknown := thresholds.keys() - {*_THRESHOLDS, "decided_value", "middle_ply", "end_ply"}:
        raise ValueError(f"there is no threshold called {min(unknown)!r}")
    return GameSpec(name, **usual | fields, thresholds=thresholds)


def check_game(game: GameSpec | str) -> None:
    """The conformance test, for a spec or an installed game. A fault raises `PlylakeError`."""
    lazily("plylake.rules.conformance:check_game")(game)
