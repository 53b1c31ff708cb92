"""A stored ladder's agents, of whatever kind, ready to play."""

from pathlib import Path

from plylake.agents import ways
from plylake.agents.alphazero import family
from plylake.agents.field import Field
from plylake.games.interface import Game
from plylake.search.judge import Judge
from plylake.workflows import checkpoints, dials
from plylake.workflows.assets import shipped_judge
from plylake.workflows.belote import ladder as belote


def roster_in(folder: Path) -> Path | None:
    rosters = (folder / kind.ROSTER for kind in (dials, belote, checkpoints))
    return next(filter(Path.exists, rosters), None)


def founders(game: Game, folder: Path) -> Field:
    """Those that the ladder was made with."""
    if (folder / dials.ROSTER).exists():
        return dials.stored_field(game, folder)
    if (folder / belote.ROSTER).exists():
        return belote.stored_field(folder)
    agents, _ = checkpoints.stored_roster(folder / checkpoints.ROSTER)
    return ways.field_of(game, folder.parent, agents)


def searchers(game: Game, folder: Path) -> Field:
    """Its AlphaZero family. The judge's weights only speed their solver up."""
    judge = shipped_judge(game)
    ordering = judge.weights if isinstance(judge, Judge) else None
    return family.field_of(game, folder / family.FAMILY, ordering)
