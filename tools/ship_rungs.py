"""Take a few rungs from the ladder behind a shipped model, for people to play. Not public."""

import json
import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from plylake.agents.roster import SNAPSHOTS
from plylake.judges.finding import shipped_file
from plylake.ladders import checkpoints, dials
from plylake.rules.interface import Game
from plylake.server.arcade.opponents import RATINGS, SHIPPED_LADDER, own_rungs
from plylake.warehouse.workspace import Workspace

RUNGS = 8


def spread(names: list[str], ratings: dict[str, float]) -> list[str]:
    """Those nearest to evenly spaced ratings."""
    measured = np.array([ratings[name] for name in names])
    targets = np.linspace(measured.min(), measured.max(), RUNGS)
    _, nearest = linear_sum_assignment((targets[:, None] - measured) ** 2)
    return [names[each] for each in nearest]


def _of_dials(game: Game, own: Path, out: Path, ratings: dict[str, float]) -> list[str]:
    """Only agents that play with the last weights, so that only those need ship."""
    agents, weights, settings = dials.Roster.load(game, own)
    names = spread([x.name for x in agents if x.dials["snapshot"] == SNAPSHOTS - 1], ratings)
    agents = [replace(x, dials=x.dials | {"snapshot": 0}) for x in agents if x.name in names]
    dials.Roster(agents, weights[-1:], settings).save(out)
    if not game.patterns:
        shutil.copyfile(dials.network_in(own, SNAPSHOTS - 1), dials.network_in(out, 0))
    return names


def _of_checkpoints(own: Path, out: Path, ratings: dict[str, float]) -> list[str]:
    agents, settings = checkpoints.stored_roster(own / checkpoints.ROSTER)
    names, kept = spread([each.name for each in agents], ratings), []
    for agent in (each for each in agents if each.name in names):
        shutil.copyfile(own.parent / agent.network, out / f"{agent.name}.npz")
        kept.append(replace(agent, network=f"{out.name}/{agent.name}.npz"))
    checkpoints.save_roster(out / checkpoints.ROSTER, kept, settings)
    return names


def ship_rungs(workspace: Workspace, game: Game) -> None:
    own, out = workspace.ladder(game.name, SHIPPED_LADDER), shipped_file(game.name, SHIPPED_LADDER)
    ratings = {x.name: x.rating for x in own_rungs(workspace, game) if x.ladder == own.name}
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    if (own / dials.ROSTER).exists():
        names = _of_dials(game, own, out, ratings)
    elif (own / checkpoints.ROSTER).exists():
        names = _of_checkpoints(own, out, ratings)
    else:  # a game with agents of its own kind
        names = import_module(f"ship_{game.name}").copy_rungs(own, out, ratings)
    chosen = {name: ratings[name] for name in sorted(names, key=ratings.__getitem__)}
    (out / RATINGS).write_text(json.dumps(chosen, indent=1) + "\n")
