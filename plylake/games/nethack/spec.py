"""NetHack, as plylake sees it."""

from pathlib import Path

from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="nethack",
    folder=Path(__file__).parent,
    formats={"xlogfile": lazily("plylake.games.nethack.xlogfile:XLOGFILE")},
)
