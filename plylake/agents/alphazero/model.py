"""The policy and value network in torch. `Resnet` describes its layers."""

import copy
import math
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from plylake.agents.alphazero.family import Recipe
from plylake.rules.engine import View
from plylake.search.network import Resnet

HEAD_PLANES, HEAD_UNITS = 8, 64


class _Convolution(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs))

    def folded(self) -> tuple[Tensor, Tensor]:
        """Weights as [row, column, in, out] and a bias, which do the normalising too."""
        convolution, norm = self
        scale = norm.weight / (norm.running_var + norm.eps).sqrt()
        return convolution.weight.permute(2, 3, 1, 0) * scale, norm.bias - norm.running_mean * scale


class Model(nn.Module):
    def __init__(self, view: View, recipe: Recipe) -> None:
        super().__init__()
        inputs = (view.shape[-1], *[recipe.channels] * 2 * recipe.blocks)
        self._cells, self._on_cells = math.prod(view.shape[:2]), view.action_grid == view.shape[:2]
        self.trunk = nn.ModuleList(_Convolution(n, recipe.channels, recipe.kernel) for n in inputs)
        self.cells = nn.Linear(recipe.channels, HEAD_PLANES + 1)
        self.hidden = nn.Linear(self._cells * HEAD_PLANES, HEAD_UNITS)
        self.last = nn.Linear(HEAD_UNITS, view.actions + 1)

    def forward(self, views: Tensor) -> Tensor:
        stem, *layers = self.trunk
        trunk = stem(views.permute(0, 3, 1, 2)).relu_()
        for first, second in zip(layers[::2], layers[1::2], strict=True):
            trunk = second(first(trunk).relu_()).add_(trunk).relu_()
        cells = self.cells(trunk.permute(0, 2, 3, 1))
        outputs = self.last(self.hidden(cells[..., :-1].relu().flatten(1)).relu_())
        logits, worth = outputs[:, :-1], outputs[:, -1:].tanh()
        if self._on_cells:
            spare = logits.shape[1] - self._cells
            logits = logits + nn.functional.pad(cells[..., -1].flatten(1), (0, spare))
        return torch.cat([logits, worth], 1)

    def frozen(self) -> Self:
        """A copy that is quicker to ask, and cannot learn."""
        frozen = copy.deepcopy(self).eval()
        frozen.trunk = nn.ModuleList(nn.utils.fuse_conv_bn_eval(*each) for each in frozen.trunk)
        return frozen.to(memory_format=torch.channels_last)

    @torch.no_grad()
    def outputs(self, views: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(views).to(self.last.bias.device)).cpu().numpy()

    @torch.no_grad()
    def exported(self) -> Resnet:
        layers = [each.folded() for each in self.trunk]
        layers += [(each.weight.T, each.bias) for each in (self.cells, self.hidden, self.last)]
        weights, biases = (
            tuple(each.detach().cpu().numpy().copy() for each in column)
            for column in zip(*layers, strict=True)
        )
        return Resnet(weights, biases, self._on_cells)
