"""Belote's solver and rollouts beside colver's.

python benchmarks/belote.py
"""

import time
from collections.abc import Callable

import numpy as np

from plylake.games.belote.agents.players import roll_out
from plylake.games.belote.auction import PASS
from plylake.games.belote.cards import TABLE, copy_table
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.double_dummy import first_leads, outcomes
from plylake.rules.replay import Steps, final_positions, replay
from plylake.support.jit import kernel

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


def main() -> None:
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


if __name__ == "__main__":
    main()
