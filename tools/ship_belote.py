"""What only Belote ships: a bidder, beliefs, and rungs that use them. It goes with that game."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from ship_rungs import spread

from plylake.agents.training.runs import Run
from plylake.games.belote import ladder
from plylake.games.belote.cards import CARDS, HAND, SEATS, SUITS
from plylake.games.belote.ladder import BELIEFS, BIDDER, NETWORKS, Entry, draw_entries, play_entries
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.double_dummy import first_leads, outcomes
from plylake.ladders import checkpoints
from plylake.search.weights import save_arrays
from plylake.support import progress
from plylake.support.chance import seed_of
from plylake.support.parallel import ordered_map, slices
from plylake.warehouse.workspace import Workspace
from plylake.workflows.beliefs import beliefs

SOLVED_DEALS, AUCTIONS = 15_000, 100_000
PRACTICE_AGENTS, PRACTICE_GAMES, PRACTICE_SEED = 24, 10_000, 1


def solved_deals(count: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed_of("solved deals"))
    dealt = (1 << rng.random((count, CARDS)).argsort(axis=1)).reshape(-1, SEATS, HAND).sum(axis=2)
    starts, solved = first_leads(dealt.repeat(SUITS, 0), np.tile(np.arange(SUITS), count)), []
    with progress.task(f"Solving {count:,} deals in every suit", len(starts)) as advance:
        for part in ordered_map(lambda rows: outcomes(starts[rows]), slices(len(starts), 200)):
            solved.append(part)
            advance(len(part))
    return {"dealt": dealt, "solved": np.concatenate(solved).reshape(count, SUITS)}


def _practising() -> list[Entry]:
    """Quick agents that need no beliefs, with the ladder's bidders but for the one that solves."""
    ways = (("heuristic", {"lapse": 0.02}), ("weighted", {"lapse": 0.02, "iterations": 100}))
    entries = [x for x in draw_entries(2 * PRACTICE_AGENTS, PRACTICE_SEED) if x.bidder != "solving"]
    return [
        replace(x, name=str(n), family=ways[n % 2][0], dials=ways[n % 2][1])
        for n, x in enumerate(entries[-PRACTICE_AGENTS:])
    ]


def make_networks(folder: Path) -> None:
    if not (data := folder / "solved.npz").exists():
        save_arrays(data, solved_deals(SOLVED_DEALS), {})
    run = Run("bidder", AUCTIONS, str(folder / "bidder"), str(data), "belote_bidding:lesson_of")
    checkpoints.train(BELOTE, [run], "Training the bidder")
    NETWORKS.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(run.checkpoint(), NETWORKS / BIDDER)
    workspace = Workspace.create(folder / "practice")
    play_entries(workspace, "practice", NETWORKS, _practising(), PRACTICE_GAMES, PRACTICE_SEED)
    shutil.copyfile(beliefs(BELOTE.name, force=True, home=workspace.root).path, NETWORKS / BELIEFS)


def copy_rungs(own: Path, out: Path, ratings: dict[str, float]) -> list[str]:
    """None that looks at a person's cards."""
    entries, settings = checkpoints.stored_roster(own / ladder.ROSTER, Entry)
    names = spread([each.name for each in entries if each.family != ladder.PEEKING], ratings)
    kept = [each for each in entries if each.name in names]
    checkpoints.save_roster(out / ladder.ROSTER, kept, settings)
    stages = {each.dials["checkpoint"] for each in kept if "checkpoint" in each.dials}
    networks = (ladder.card_network_in(Path(), stage) for stage in stages)
    for file in (Path(ladder.BIDDER), Path(ladder.BELIEFS), *networks):
        (out / file).parent.mkdir(exist_ok=True)
        shutil.copyfile(own / file, out / file)
    return names
