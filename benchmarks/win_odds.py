"""How much steeper the odds of a win are than those of the points that a ladder was rated by.

    python benchmarks/win_odds.py

The rungs that ship play each other.
"""

import itertools

import numpy as np

from plylake.rules.registry import get_game
from plylake.rules.replay import replay
from plylake.server.arcade.opponents import BUILT_IN, find_opponent, rungs_of
from plylake.skill.scales import win_odds
from plylake.warehouse.workspace import Workspace

ROUNDS = {"backgammon": 100, "leduc_holdem": 2000, "belote": 40}


def main() -> None:
    workspace = Workspace.locate(None)
    for name, rounds in ROUNDS.items():
        game = get_game(name)
        rungs = [each for each in rungs_of(workspace, game) if each.ladder == BUILT_IN]
        field = find_opponent(workspace, game, BUILT_IN, rungs[0].name).field
        ratings = np.array([{x.name: x.rating for x in rungs}[each] for each in field.names])
        pairs = np.tile(list(itertools.permutations(range(len(rungs)), 2)), (rounds, 1))
        steps = field.play(pairs[:, game.teams], np.arange(len(pairs), dtype=np.uint64))
        scores = game.score(replay(game, steps).payoffs[:, 0])
        odds = win_odds(ratings[pairs[:, 0]] - ratings[pairs[:, 1]], scores)
        print(f"{name}: {odds:.1f}, from {len(pairs):,} games")


if __name__ == "__main__":
    main()
