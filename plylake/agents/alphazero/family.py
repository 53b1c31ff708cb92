"""A run's checkpoints at several budgets of simulations, as one family on a ladder.

Each agent searches with a network, and solves the end of the game.
"""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from plylake.agents.field import Field, by_mover, in_lockstep
from plylake.agents.roster import Agent
from plylake.agents.training.runs import run_workers
from plylake.rules.engine import Options
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.search.endgames import Endgame, endgame_of, in_reach
from plylake.search.mcts import Evaluator, search
from plylake.search.network import Resnet
from plylake.search.weights import load_arrays
from plylake.support.workers import Advance

CHECKPOINTS = 10
FIRST_SHARE = 1 / 128  # of the games, before the first checkpoint that has learnt anything

FAMILY = "alphazero"
# Simulations for each move, and how many actions from the end a solver takes over.
BUDGETS = {2: 4, 8: 8, 32: 14, 128: 20}
# Only an agent's own games share a batch, so a task needs many.
GAMES_PER_TASK = 720


@dataclass(frozen=True)
class Recipe:
    training_games: int = 30_000
    blocks: int = 2  # of two convolutions each
    channels: int = 32
    kernel: int = 3  # cells along the side of a convolution
    simulations: int = 16  # for each move of self-play
    seed: int = 0

    @property
    def schedule(self) -> list[int]:
        """The games before each checkpoint: none, and then evenly spaced in their logarithm."""
        spaced = np.rint(self.training_games * np.geomspace(FIRST_SHARE, 1, CHECKPOINTS - 1))
        return [0, *np.maximum(spaced, np.arange(1, CHECKPOINTS)).astype(int).tolist()]


def checkpoint_in(folder: Path, number: int) -> Path:
    return folder / f"{number:02}.npz"


def _allow_the_worst(game: Game, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """[position] Whether the opponent can answer its action by winning all there is to win."""
    engine = engine_of(game)
    after = engine.play(states, actions)
    replies = engine.options(after)
    ends = engine.play(after[replies.position], replies.actions)
    movers = states["actor"][replies.position]
    payoffs = engine.payoffs(ends)[np.arange(len(ends)), movers]
    is_worst = (ends["actor"] == OVER) & (payoffs == -game.most_payoff)
    return replies.total(is_worst & (after["actor"][replies.position] != movers)) > 0


def _safe_choice(game: Game, states: np.ndarray, options: Options, ranks: np.ndarray) -> np.ndarray:
    """The best move that allows no wipeout.

    A few simulations can miss one, and to a solver it is no worse than losing everything later.
    """
    ranks = ranks.astype(float)
    chosen, unsure = options.best(ranks), np.arange(len(states))
    for _ in range(options.counts.max()):
        unsure = unsure[_allow_the_worst(game, states[unsure], options.actions[chosen[unsure]])]
        if not len(unsure):
            break
        ranks[chosen[unsure]] = -np.inf
        chosen = options.best(ranks)
    return options.actions[chosen]


@dataclass(frozen=True)
class Player:
    network: Evaluator
    simulations: int
    endgame: Endgame | None = None
    exact_from: int = 0  # actions from the end

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        options = engine_of(game).options(states)
        actions, is_free = options.actions[options.offsets[:-1]], options.counts > 1
        is_late = in_reach(self.endgame, states, self.exact_from)
        if self.endgame and (late := is_free & is_late).any():
            own = options.of(np.flatnonzero(late))[0]
            is_best = own.actions == self.endgame.best(states[late])[own.position]
            actions[late] = _safe_choice(game, states[late], own, is_best)
        if (early := is_free & ~is_late).any():
            found = search(game, self.network, states[early], seeds[early], self.simulations)
            actions[early] = _safe_choice(game, states[early], found.options, found.ranks)
        return actions


def is_trained(folder: Path) -> bool:
    return all(checkpoint_in(folder, number).exists() for number in range(CHECKPOINTS))


def train(game: Game, recipe: Recipe, folder: Path, advance: Advance) -> None:
    run_workers("plylake.agents.alphazero.worker:train", game.name, [(recipe, folder)], advance)


def members(game: Game, folder: Path) -> list[Agent]:
    stages = [load_arrays(checkpoint_in(folder, number))[1] for number in range(CHECKPOINTS)]
    return [
        Agent(
            f"{FAMILY}-{number}-{simulations:03}",
            FAMILY,
            {
                "checkpoint": number,
                "training_games": stage["games"],
                "training_seconds": stage["seconds"],
                "simulations": simulations,
                "exact_from": exact_from if endgame_of(game) else 0,
            },
        )
        for number, stage in enumerate(stages)
        for simulations, exact_from in BUDGETS.items()
    ]


def field_of(game: Game, folder: Path, ordering: np.ndarray | None = None) -> Field:
    """`ordering` is a pattern evaluator's weights, by which the solver orders moves."""
    network = cache(lambda number: Resnet.load(game, checkpoint_in(folder, number))[0])
    agents, endgame = members(game, folder), endgame_of(game, ordering)
    players = [
        Player(network(int(x["checkpoint"])), int(x["simulations"]), endgame, int(x["exact_from"]))
        for x in (agent.dials for agent in agents)
    ]
    choose = partial(by_mover, game, players)
    names = [agent.name for agent in agents]
    return Field(names, partial(in_lockstep, game, choose), choose, GAMES_PER_TASK)
