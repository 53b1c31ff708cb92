"""StarCraft II, as plylake sees it."""

from pathlib import Path

from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="starcraft",
    folder=Path(__file__).parent,
    downloads={"skillcraft": lazily("plylake.games.starcraft.download:SKILLCRAFT")},
)
