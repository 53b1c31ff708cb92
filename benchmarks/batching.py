"""Positions that the tree search evaluates in a second, by how many games share a batch.

    python benchmarks/batching.py

It uses one core and the usual Othello network, untrained, since weights do not change the speed.
"""

import time

import numpy as np

from plylake.agents.alphazero.family import Recipe
from plylake.agents.alphazero.model import Model
from plylake.agents.training.tensors import settle_process
from plylake.games.othello.rules import OTHELLO
from plylake.rules.playout import random_games
from plylake.rules.replay import replay
from plylake.search.mcts import Evaluator, search
from plylake.support.parallel import one_blas_thread, slices

POSITIONS, SIMULATIONS, TURNS, BATCHES = 256, 16, 5, (1, 8, 64)


def speed(network: Evaluator, states: np.ndarray, batch: int) -> float:
    seen, seeds = [], np.arange(len(states), dtype=np.uint64)

    def counted(views: np.ndarray) -> np.ndarray:
        seen.append(len(views))
        return network(views)

    began = time.perf_counter()
    for part in slices(len(states), batch):
        search(OTHELLO, counted, states[part], seeds[part], SIMULATIONS)
    return sum(seen) / (time.perf_counter() - began)


def main() -> None:
    settle_process()
    model, played = Model(OTHELLO.view, Recipe()).eval(), replay(OTHELLO, random_games(OTHELLO, 50))
    states = played.states[np.random.default_rng(0).choice(len(played.states), POSITIONS)]
    for name, network in (("torch", model.frozen().outputs), ("NumPy", model.exported())):
        with one_blas_thread():
            turns = [[speed(network, states, batch) for batch in BATCHES] for _ in range(TURNS)]
        medians = np.median(turns, axis=0)
        for batch, each in zip(BATCHES, medians, strict=True):
            print(f"{name}, {batch:2} at a time: {each:6,.0f} a second, {each / medians[0]:.1f}×")


if __name__ == "__main__":
    main()
