"""A stored ladder's agents, of whatever kind, ready to play."""

from pathlib import Path

from plylake.agents import networks
from plylake.agents.alphazero import family
from plylake.agents.field import Field
from plylake.judges.finding import shipped_judge
from plylake.judges.patterns import PatternJudge
from plylake.ladders import checkpoints, dials
from plylake.rules.interface import Game


def roster_in(game: Game, folder: Path) -> Path | None:
    of_dials = dials.dial_ladder(game)
    rosters = [checkpoints.ROSTER, *([of_dials.roster] if of_dials else [])]
    return next((folder / name for name in rosters if (folder / name).exists()), None)


def founders(game: Game, folder: Path) -> Field:
    """Those that the ladder was made with."""
    if (of_dials := dials.dial_ladder(game)) and (folder / of_dials.roster).exists():
        return of_dials.field(game, folder)
    agents, _ = checkpoints.stored_roster(folder / checkpoints.ROSTER)
    return networks.field_of(game, folder.parent, agents)


def searchers(game: Game, folder: Path) -> Field:
    """Its AlphaZero family. The judge's weights only speed their solver up."""
    judge = shipped_judge(game)
    ordering = judge.weights if isinstance(judge, PatternJudge) else None
    return family.field_of(game, folder / family.FAMILY, ordering)
