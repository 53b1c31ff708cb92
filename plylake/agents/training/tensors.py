"""What all training in torch shares."""

import gc
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from plylake.support.errors import PlylakeError
from plylake.support.files import replacing

# A running mean of a learner spans about this share of its updates so far.
AVERAGED_SHARE, MOST_AVERAGED = 0.05, 200


def settle_process() -> None:
    gc.set_threshold(100_000)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's dead weights would otherwise slow it manyfold
    torch.backends.cudnn.deterministic = True


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def turned(views: Tensor, symmetry: int) -> Tensor:
    """Boards as [..., row, column, plane], under one of the square's eight symmetries."""
    views = views.flip(-2) if symmetry & 1 else views
    views = views.flip(-3) if symmetry & 2 else views
    return views.transpose(-3, -2).contiguous() if symmetry & 4 else views


def follow(mean: nn.Module, learner: nn.Module, updates: int) -> None:
    """Move a running mean towards the learner, after each update."""
    weight = 1 / min(MOST_AVERAGED, 1 + AVERAGED_SHARE * updates)
    ours, theirs = ([*each.parameters(), *each.buffers()] for each in (mean, learner))
    for own, latest in zip(ours, theirs, strict=True):
        if own.is_floating_point():
            own.lerp_(latest.detach(), weight)


def store(path: Path, parts: Sequence[Any], *rest: Any) -> None:
    """`parts` are networks and optimisers."""
    with replacing(path) as draft, draft.open("wb") as file:
        torch.save(([each.state_dict() for each in parts], *rest), file)


@contextmanager
def restoring(path: Path, parts: Sequence[Any], device: torch.device | str) -> Iterator[list[Any]]:
    """Load the parts, and yield the rest of what was stored."""
    try:
        states, *rest = torch.load(path, device, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        yield rest
    except (RuntimeError, ValueError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise PlylakeError(f"{path} is damaged. Delete it to start that run again.") from error
