"""A network in training, with its replay memory. Its running mean is the target network."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from plylake.agents.settings import Profile
from plylake.agents.training.lessons import Examples, Lesson
from plylake.agents.training.model import Model
from plylake.agents.training.tensors import Trainee, best_device, turned
from plylake.rules.engine import View

REPLAYS = 2  # how often an example is learnt from, on average
# Targets are worked out once and grow stale, so memory holds only the latest part of the run.
REMEMBERED_SHARE, MOST_REMEMBERED, MOST_BYTES = 0.5, 50_000, 2**28
LAST_RATE = 0.1  # of the first


class Learner(Trainee[Model]):
    def __init__(self, view: View, profile: Profile, lesson: Lesson, seed: int) -> None:
        self._view, self._profile, self._lesson = view, profile, lesson
        self._device = best_device()
        torch.manual_seed(seed)
        model = Model(view, profile).to(self._device)
        super().__init__(model, torch.optim.Adam(model.parameters(), fused=True))
        self._memory: list[Tensor] = []

    def _remember(self, examples: Examples) -> None:
        fresh = [torch.from_numpy(each).to(self._device) for each in examples]
        self._examples += len(examples[0])
        most = min(MOST_REMEMBERED, MOST_BYTES // examples[0][0].nbytes)
        size = max(len(examples[0]), min(most, int(REMEMBERED_SHARE * self._examples)))
        columns = map(torch.cat, zip(self._memory, fresh, strict=True)) if self._memory else fresh
        self._memory = [column[-size:] for column in columns]

    def _update(self, rng: np.random.Generator) -> None:
        rows = torch.from_numpy(rng.integers(len(self._memory[0]), size=self._profile.batch))
        views, *answers = (column[rows] for column in self._memory)
        views = turned(views.float(), int(rng.integers(self._view.symmetries)))
        self._descend(self._lesson.loss(self._model, views, *answers))

    def learn(self, seeds: np.ndarray, progress: float) -> None:
        """Play a game for each seed and learn from memory. `progress` runs from 0 to 1."""
        self._remember(self._lesson.examples(self.mean, seeds))
        self.games += len(seeds)
        rate = self._profile.learning_rate * (1 - (1 - LAST_RATE) * progress)
        self._optimiser.param_groups[0]["lr"] = rate
        rng = np.random.default_rng(seeds[0])
        while self._updates * self._profile.batch < REPLAYS * self._examples:
            self._update(rng)

    def save(self, path: Path) -> None:
        self._store(path, self._memory)

    def restore(self, path: Path) -> None:
        with self._restoring(path, self._device) as rest:
            (self._memory,) = rest
