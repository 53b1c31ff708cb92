"""What all training in torch shares."""

import copy
import gc
import pickle
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from plylake.support.errors import PlylakeError
from plylake.support.files import replacing

Net = TypeVar("Net", bound=nn.Module)

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.backends.cudnn.deterministic = True  # so that a resumed run ends with the same weights
# A running mean of a learner spans about this share of its updates so far.
AVERAGED_SHARE, MOST_AVERAGED = 0.05, 200


def settle_process() -> None:
    gc.set_threshold(100_000)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's dead weights would otherwise slow it manyfold


def turned(views: Tensor, symmetry: int) -> Tensor:
    """Boards as [..., row, column, plane], under one of the square's eight symmetries."""
    views = views.flip(-2) if symmetry & 1 else views
    views = views.flip(-3) if symmetry & 2 else views
    return views.transpose(-3, -2).contiguous() if symmetry & 4 else views


class Trainee(Generic[Net]):
    """A network in training, with its optimiser, its replay memory and a running mean of it.

    What plays and what is saved is the mean, since it grows stronger more steadily.
    """

    def __init__(self, model: Net, optimiser: torch.optim.Optimizer) -> None:
        self._model, self._optimiser = model, optimiser
        self.mean = copy.deepcopy(model).requires_grad_(False).eval()
        self.games = self._examples = self._updates = 0
        self._memory: list[Tensor] = []

    def _descend(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        self._optimiser.step()
        self._updates += 1
        weight = 1 / min(MOST_AVERAGED, 1 + AVERAGED_SHARE * self._updates)
        ours, theirs = ([*each.parameters(), *each.buffers()] for each in (self.mean, self._model))
        for own, latest in zip(ours, theirs, strict=True):
            if own.is_floating_point():
                own.lerp_(latest.detach(), weight)

    def save(self, path: Path, *more: float) -> None:
        states = [each.state_dict() for each in (self._model, self.mean, self._optimiser)]
        counts = self.games, self._examples, self._updates
        with replacing(path) as draft, draft.open("wb") as file:
            torch.save((states, self._memory, *counts, *more), file)

    def restore(self, path: Path, device: str) -> list[float]:
        """Returns whatever more was saved. The memory goes to `device`."""
        try:
            stored = torch.load(path, device, weights_only=True)
            states, self._memory, self.games, self._examples, self._updates, *more = stored
            for part, state in zip((self._model, self.mean, self._optimiser), states, strict=True):
                part.load_state_dict(state)
        except (RuntimeError, ValueError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise PlylakeError(f"{path} is damaged. Delete it to start that run again.") from error
        return more
