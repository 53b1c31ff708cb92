"""StarCraft II, as plylake sees it."""

from pathlib import Path

from plylake.rules.spec import GameSpec

SPEC = GameSpec(name="starcraft", folder=Path(__file__).parent)
