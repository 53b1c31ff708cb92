"""The network in torch: convolutions for a board, and dense layers alone for a vector."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from plylake.agents.settings import Profile
from plylake.rules.engine import View
from plylake.search.network import KERNEL, Network


class Model(nn.Module):
    def __init__(self, view: View, profile: Profile) -> None:
        super().__init__()
        planes = (view.shape[-1], *profile.channels)
        widths = (int(np.prod(view.shape[:-1])) * planes[-1], *profile.hidden, view.outputs)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, outputs, KERNEL, padding=KERNEL // 2)
            for inputs, outputs in pairwise(planes)
        )
        self.dense = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(widths))
        # From torch's own, smaller weights, a board's network long learns next to nothing.
        for layer in (*self.convolutions, *self.dense[:-1]):
            nn.init.kaiming_normal_(layer.get_parameter("weight"), nonlinearity="relu")
            nn.init.zeros_(layer.get_parameter("bias"))

    def forward(self, views: Tensor) -> Tensor:
        for layer in self.convolutions:
            views = layer(views.permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
        *hidden, last = self.dense
        views = views.flatten(1)
        for layer in hidden:
            views = layer(views).relu_()
        return last(views)

    @torch.no_grad()
    def outputs(self, views: np.ndarray) -> np.ndarray:
        device = next(self.parameters()).device
        return self(torch.from_numpy(views).to(device)).cpu().numpy()

    def exported(self) -> Network:
        arrays = [each.detach().cpu().numpy() for each in self.parameters()]
        weights = (each.transpose(2, 3, 1, 0) if each.ndim > 2 else each.T for each in arrays[::2])
        return Network(tuple(w.copy() for w in weights), tuple(b.copy() for b in arrays[1::2]))
