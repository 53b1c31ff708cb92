"""What only Belote ships: three networks, and rungs that use them. It goes with that game."""

import shutil
from dataclasses import replace
from pathlib import Path

import belote_stages
import numpy as np
from ship_rungs import spread

from plylake.games.belote import ladder
from plylake.games.belote.ladder import BELIEFS, BIDDER, CARDS, NETWORKS, Entry, play_entries
from plylake.games.belote.rules import BELOTE
from plylake.ladders import checkpoints
from plylake.search.weights import load_arrays, save_arrays
from plylake.warehouse.workspace import Workspace
from plylake.workflows.beliefs import beliefs

PRACTICE_GAMES, PRACTICE_SEED = 24_000, 1


def _copy_small(source: Path, target: Path) -> None:
    """Weights that are rounded to half precision pack into two thirds of the room."""
    arrays, about = load_arrays(source)
    rounded = {name: each.astype(np.float16).astype(np.float32) for name, each in arrays.items()}
    save_arrays(target, rounded, about)


def _practising() -> list[Entry]:
    """Mostly the networks at their best. The rest keep the beliefs from counting on them."""
    others = [("network", "steady"), ("network", "conventional"), ("heuristic", "learnt")]
    entries = [ladder.best_of(*x) for x in [("network", "learnt")] * 20 + others]
    entries += [Entry("", "weighted", "bold", {"lapse": 0.1, "iterations": 100})]
    return [replace(each, name=str(number)) for number, each in enumerate(entries)]


def make_networks(folder: Path) -> None:
    for name, path in belote_stages.trained(folder).items():
        _copy_small(path, NETWORKS / f"{name}.npz")
    workspace = Workspace.create(folder / "practice")
    play_entries(workspace, "practice", NETWORKS, _practising(), PRACTICE_GAMES, PRACTICE_SEED)
    if not (path := ladder.own_beliefs(workspace)).exists():
        beliefs(BELOTE.name, force=True, home=workspace.root)
    _copy_small(path, NETWORKS / BELIEFS)


def copy_rungs(own: Path, out: Path, ratings: dict[str, float]) -> list[str]:
    """None that looks at a person's cards."""
    entries, settings = checkpoints.stored_roster(own / ladder.ROSTER, Entry)
    names = spread([each.name for each in entries if each.family != ladder.PEEKING], ratings)
    checkpoints.save_roster(out / ladder.ROSTER, [x for x in entries if x.name in names], settings)
    for file in (BIDDER, CARDS, BELIEFS):
        shutil.copyfile(own / file, out / file)
    return names
