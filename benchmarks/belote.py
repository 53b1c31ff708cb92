"""Belote's solver and rollouts beside colver's, and its players against each other.

python benchmarks/belote.py speed
python benchmarks/belote.py duels HOME    # with a ladder in it
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from plylake.agents.field import by_mover, in_lockstep
from plylake.games.belote import ladder
from plylake.games.belote.agents.players import roll_out
from plylake.games.belote.auction import PASS
from plylake.games.belote.cards import TABLE, copy_table
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.double_dummy import first_leads, outcomes
from plylake.rules.replay import Steps, final_positions, replay
from plylake.support.chance import offshoots
from plylake.support.jit import kernel
from plylake.support.parallel import one_blas_thread, ordered_map
from plylake.warehouse.workspace import Workspace

DEALS, ROLLOUTS = 200, 5000


@kernel
def roll_out_all(states: np.ndarray, tables: np.ndarray, stream: np.ndarray) -> int:
    total = 0
    for state in states:
        for _ in range(ROLLOUTS):
            copy_table(state, tables[0])
            roll_out(tables[0], 0, 1.0, stream)
            total += tables[0].points[0]
    return total


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def speed() -> None:
    import colver

    envs, games = [colver.Env.deal(dealer=3, seed=1000 + n) for n in range(DEALS)], []
    for number, env in enumerate(envs):
        calls = (1 + number % 4, 0, 0, 0)
        games.append([*np.ravel(env.get_hands()), *(PASS + each for each in calls)])
        list(map(env.step, calls))
    states = final_positions(BELOTE, replay(BELOTE, Steps.of_lists(games)))
    suits = first_leads(states["dealt"].repeat(4, 0), np.tile(np.arange(4), DEALS))
    spare = np.zeros(1, TABLE), np.zeros(1, np.uint64)
    outcomes(states[:1]), roll_out_all(states[:1], *spare)  # which compiles them
    jobs = {
        "every lead": (
            lambda: outcomes(states.repeat(8), np.array(games)[:, :8].ravel()),
            lambda: [env.solve_scores() for env in envs],
        ),
        "every trump": (lambda: outcomes(suits), lambda: [env.solve_all_suits() for env in envs]),
        f"{ROLLOUTS} rollouts": (
            lambda: roll_out_all(states, *spare),
            lambda: [env.rollout(ROLLOUTS) for env in envs],
        ),
    }
    for name, pair in jobs.items():
        ours, theirs = (1000 * seconds(each) / DEALS for each in pair)
        print(f"{name}: {ours:.2f} ms a deal, and colver {theirs:.2f}")


def duels(home: str) -> None:
    def entry(family: str, bidder: str = "steady", **dials: int) -> ladder.Entry:
        return ladder.Entry(f"{family}-{bidder}", family, bidder, {"lapse": 0, **dials})

    plain, heuristic = entry("sampling", iterations=500), entry("heuristic")
    pairs = [
        (entry("weighted", iterations=500), plain, 3000),
        (entry("believing", iterations=500), plain, 3000),
        (plain, heuristic, 1000),
        (entry("network", checkpoint=18), entry("random"), 3000),
        (entry("network", checkpoint=18), heuristic, 3000),
        (entry("heuristic", "learnt"), heuristic, 3000),
    ]

    def duel(pair: tuple[ladder.Entry, ladder.Entry, int]) -> str:
        *entries, deals = pair
        players = ladder.players_in(Workspace.open(home).ladder("belote", "ladder"), entries)
        seeds = offshoots(np.array([7], np.uint64), np.arange(deals)).repeat(2)
        lineups = np.tile([[0, 1, 0, 1], [1, 0, 1, 0]], (deals, 1))
        steps = in_lockstep(BELOTE, partial(by_mover, BELOTE, players), lineups, seeds)
        leads = replay(BELOTE, steps).payoffs[:, 0].reshape(-1, 2) * [1, -1]
        points, wins = leads.mean(axis=1), (np.sign(leads).mean(axis=1) + 1) / 2
        margins = (1.96 * each.std() / deals**0.5 for each in (points, wins))
        return "{} against {}, {} deals: {:+.1f} ±{:.1f} points, {:.1%} ±{:.1%} won".format(
            *(x.name for x in entries),
            deals,
            points.mean(),
            next(margins),
            wins.mean(),
            next(margins),
        )

    with one_blas_thread():
        print(*ordered_map(duel, pairs), sep="\n")


if __name__ == "__main__":
    {"speed": speed, "duels": duels}[sys.argv[1]](*sys.argv[2:])
