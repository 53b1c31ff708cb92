"""TETR.IO, as plylake sees it."""

from pathlib import Path

from plylake.rules.spec import GameSpec

SPEC = GameSpec(name="tetrio", folder=Path(__file__).parent)
