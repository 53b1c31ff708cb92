"""Go, as plylake sees it."""

from pathlib import Path

from plylake.rules.spec import GameSpec

SPEC = GameSpec(name="go", folder=Path(__file__).parent, more_horizons=[10], headline={"move": 10})
