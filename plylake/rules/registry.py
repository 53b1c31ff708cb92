"""The installed games. plylake's own and other people's come through one entry point group."""

import logging
import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from plylake.rules.spec import GameSpec
from plylake.support.errors import PlylakeError

if TYPE_CHECKING:
    from plylake.rules.interface import Game

log = logging.getLogger(__name__)

GROUP = "plylake.games"
DEMO_GAME = "othello"


@cache
def _entries() -> dict[str, list[EntryPoint]]:
    """The demo's game comes first. A plug-in takes the place of plylake's own game of its name."""
    found: dict[str, list[EntryPoint]] = {}
    for each in sorted(entry_points(group=GROUP), key=lambda x: (x.name != DEMO_GAME, x.name)):
        found.setdefault(each.name, []).append(each)
    return {
        name: [each for each in rivals if not each.module.startswith("plylake.")] or rivals
        for name, rivals in found.items()
    }


@cache
def _loaded(name: str) -> GameSpec:
    entry, *others = _entries()[name]
    if others:
        raise PlylakeError(
            f"Both {entry.module} and {others[0].module} supply {name}. Uninstall one of them."
        )
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):  # it names tables and folders
        raise PlylakeError(
            f"{entry.value} cannot be called {name!r}. Use lower-case letters, digits and _."
        )
    try:
        spec = entry.load()
    except Exception as error:
        raise PlylakeError(f"{name} cannot be loaded from {entry.value}: {error!r}.") from error
    if not isinstance(spec, GameSpec) or spec.name != name:
        raise PlylakeError(f"{entry.value} must be a GameSpec whose name is {name!r}.")
    return spec


def spec_of(name: str) -> GameSpec:
    """A game that is not installed gets one that can do nothing."""
    return _loaded(name) if name in _entries() else GameSpec(name)


def supplier_of(name: str) -> str | None:
    """The package that the game's rules come from: "plylake", or a plug-in's."""
    return _entries()[name][0].module.partition(".")[0] if spec_of(name).rules else None


@cache
def installed() -> tuple[GameSpec, ...]:
    """One broken plug-in does not stop the other games."""
    specs = []
    for name in _entries():
        try:
            specs.append(_loaded(name))
        except PlylakeError as error:
            log.warning("%s", error)
    return tuple(specs)


def games_with(ability: Callable[[GameSpec], object]) -> list[str]:
    return [spec.name for spec in installed() if ability(spec)]


def checked_games() -> list[str]:
    """Those whose rules check a corpus."""
    return games_with(lambda spec: spec.rules and spec.checks_logs)


@cache
def get_game(name: str) -> "Game":
    if (rules := spec_of(name).rules) is None:
        names = ", ".join(games_with(lambda spec: spec.rules))
        raise PlylakeError(f"There is no game called {name!r}. Choose from: {names}.")
    return rules()
