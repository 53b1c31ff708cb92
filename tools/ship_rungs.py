"""Take a few rungs from the ladder behind a shipped model, for people to play. Not public."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from plylake.agents.roster import SNAPSHOTS
from plylake.games.belote import ladder as belote
from plylake.games.belote.agents import roster
from plylake.judges.finding import shipped_file
from plylake.ladders import checkpoints, dials
from plylake.rules.interface import Game
from plylake.server.arcade.opponents import RATINGS, SHIPPED_LADDER, own_rungs
from plylake.warehouse.workspace import Workspace

RUNGS = 8


def _spread(names: list[str], ratings: dict[str, float]) -> list[str]:
    """Those nearest to evenly spaced ratings."""
    measured = np.array([ratings[name] for name in names])
    targets = np.linspace(measured.min(), measured.max(), RUNGS)
    _, nearest = linear_sum_assignment((targets[:, None] - measured) ** 2)
    return [names[each] for each in nearest]


def _of_dials(game: Game, own: Path, out: Path, ratings: dict[str, float]) -> list[str]:
    """Only agents that play with the last weights, so that only those need ship."""
    agents, weights, settings = dials.Roster.load(game, own)
    names = _spread([x.name for x in agents if x.dials["snapshot"] == SNAPSHOTS - 1], ratings)
    agents = [replace(x, dials=x.dials | {"snapshot": 0}) for x in agents if x.name in names]
    dials.Roster(agents, weights[-1:], settings).save(out)
    if not game.patterns:
        shutil.copyfile(dials.network_in(own, SNAPSHOTS - 1), dials.network_in(out, 0))
    return names


def _of_checkpoints(own: Path, out: Path, ratings: dict[str, float]) -> list[str]:
    agents, settings = checkpoints.stored_roster(own / checkpoints.ROSTER)
    names, kept = _spread([each.name for each in agents], ratings), []
    for agent in (each for each in agents if each.name in names):
        shutil.copyfile(own.parent / agent.network, out / f"{agent.name}.npz")
        kept.append(asdict(replace(agent, network=f"{out.name}/{agent.name}.npz")))
    (out / checkpoints.ROSTER).write_text(json.dumps({"settings": settings, "agents": kept}))
    return names


def _of_belote(own: Path, out: Path, ratings: dict[str, float]) -> list[str]:
    """None that looks at a person's cards."""
    entries, settings = belote.stored_roster(own)
    names = _spread([each.name for each in entries if each.family != roster.PEEKING], ratings)
    belote.save_roster(out, kept := [each for each in entries if each.name in names], settings)
    stages = {each.dials["checkpoint"] for each in kept if "checkpoint" in each.dials}
    networks = (roster.card_network_in(Path(), stage) for stage in stages)
    for file in (Path(roster.BIDDER), Path(roster.BELIEFS), *networks):
        (out / file).parent.mkdir(exist_ok=True)
        shutil.copyfile(own / file, out / file)
    return names


def ship_rungs(workspace: Workspace, game: Game) -> None:
    own, out = workspace.ladder(game.name, SHIPPED_LADDER), shipped_file(game.name, SHIPPED_LADDER)
    ratings = {x.name: x.rating for x in own_rungs(workspace, game) if x.ladder == own.name}
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    if (own / dials.ROSTER).exists():
        names = _of_dials(game, own, out, ratings)
    elif (own / belote.ROSTER).exists():
        names = _of_belote(own, out, ratings)
    else:
        names = _of_checkpoints(own, out, ratings)
    chosen = {name: ratings[name] for name in sorted(names, key=ratings.__getitem__)}
    (out / RATINGS).write_text(json.dumps(chosen, indent=1) + "\n")
