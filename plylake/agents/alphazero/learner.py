"""A policy and value network in training, with its optimiser and its replay memory."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from plylake.agents.alphazero.model import Model
from plylake.agents.alphazero.recipe import Recipe
from plylake.agents.alphazero.selfplay import Examples, joined
from plylake.agents.training.tensors import Trainee, best_device, turned
from plylake.rules.engine import View
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of

BATCH = 128
REPLAYS = 3  # how often an example is learnt from, on average
# Older examples come from a weaker player, so memory holds only the latest part of the run.
REMEMBERED_SHARE, MOST_REMEMBERED, MOST_BYTES = 0.4, 300_000, 2**28
FIRST_RATE, LAST_RATE, DECAY = 4e-3, 2e-4, 0.03
WORTH_WEIGHT = 4  # of its squared error, beside the policy's cross-entropy


def turned_policy(view: View, policy: Tensor, symmetry: int) -> Tensor:
    """[position, action] as it is for the turned board. A pass stays where it is."""
    if not symmetry:
        return policy
    rows, columns = view.action_grid
    placed = turned(policy[:, : rows * columns].reshape(-1, rows, columns, 1), symmetry)
    return torch.cat([placed.flatten(1), policy[:, rows * columns :]], 1)


class Learner(Trainee[Model]):
    def __init__(self, game: Game, recipe: Recipe, seed: int) -> None:
        assert game.view is not None
        self._game, self._view, self._seed, self._device = game, game.view, seed, best_device()
        torch.manual_seed(seed)
        model = Model(game.view, recipe).to(self._device, memory_format=torch.channels_last)
        super().__init__(
            model, torch.optim.AdamW(model.parameters(), weight_decay=DECAY, fused=True)
        )
        self._memory = Examples(game.start()[:0], np.empty((0, game.view.actions + 1), np.float16))
        self.seconds = 0.0

    def remember(self, examples: list[Examples], games: int) -> None:
        fresh = sum(len(each.states) for each in examples)
        self.games, self._examples = self.games + games, self._examples + fresh
        states, targets = joined(self._game, [self._memory, *examples])
        most = min(MOST_REMEMBERED, MOST_BYTES // (states.itemsize + targets[0].nbytes))
        size = max(fresh, min(most, int(REMEMBERED_SHARE * self._examples)))
        self._memory = Examples(states[-size:], targets[-size:])

    def _update(self) -> None:
        rng = np.random.default_rng([self._seed, self._updates])
        rows = rng.integers(len(self._memory.states), size=BATCH)
        symmetry = int(rng.integers(self._view.symmetries))
        views, targets = (
            torch.from_numpy(each).to(self._device).float()
            for each in (
                engine_of(self._game).views(self._memory.states[rows]),
                self._memory.targets[rows],
            )
        )
        outputs = self._model(turned(views, symmetry))
        policy = turned_policy(self._view, targets[:, :-1], symmetry)
        loss = torch.nn.functional.cross_entropy(outputs[:, :-1], policy)
        loss += WORTH_WEIGHT * (outputs[:, -1] - targets[:, -1]).square().mean()
        self._descend(loss)

    def learn(self, progress: float) -> None:
        """Catch up with what has been remembered. `progress` runs from 0 to 1."""
        self._optimiser.param_groups[0]["lr"] = FIRST_RATE + (LAST_RATE - FIRST_RATE) * progress
        while self._updates * BATCH < REPLAYS * self._examples:
            self._update()

    def save(self, path: Path) -> None:
        memory = [torch.from_numpy(each.view(np.uint8)) for each in self._memory]
        self._store(path, memory, self.seconds)

    def restore(self, path: Path) -> None:
        with self._restoring(path, "cpu") as rest:
            (states, targets), self.seconds = rest
            self._memory = Examples(
                states.numpy().view(self._game.state), targets.numpy().view(np.float16)
            )
