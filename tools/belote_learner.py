"""One stage in the training of a Belote network. Only a worker imports this, and torch with it."""

import copy
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import belote_practice as practice
import belote_solved
import numpy as np
import torch
from belote_stages import BIDDER, CARDS, HIDDEN, SIGHTS, Stage
from belote_table import Examples, Outputs
from torch import Tensor

from plylake.agents.training.model import Model
from plylake.agents.training.runs import profile_of
from plylake.agents.training.tensors import DEVICE, Trainee
from plylake.rules.interface import Game
from plylake.search.network import Network
from plylake.support.chance import seed_of

DEALS_PER_ROUND, SAVED_EVERY = 3000, 60  # seconds
BATCH, MOMENTUM, DECAY = 2048, 0.95, 0.05
# Where the processor has them, half-width numbers are three times as fast.
_IS_HALVED = DEVICE == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
NUMBERS = torch.bfloat16 if _IS_HALVED else torch.float32


def _model(game: Game, name: str, path: Path | None) -> Model:
    sight = SIGHTS[name]
    model = Model(sight.view, replace(profile_of(game), hidden=HIDDEN[name])).requires_grad_(False)
    model.dense[-1].weight.zero_()
    if path:
        network, _ = Network.read(path, sight.view, sight.purpose)
        for layer, weights, bias in zip(model.dense, network.weights, network.biases, strict=True):
            layer.weight.copy_(torch.from_numpy(weights.T))
            layer.bias.copy_(torch.from_numpy(bias))
    return model.requires_grad_().to(DEVICE)


def _outputs_of(model: Model) -> Outputs:
    frozen = copy.deepcopy(model).to(NUMBERS).requires_grad_(False)
    return lambda views: frozen(torch.from_numpy(views).to(DEVICE, NUMBERS)).float().cpu().numpy()


def _orthogonal(matrix: Tensor) -> Tensor:
    """Nearly so, by the Newton-Schulz iteration of Muon. Its norm must be at most 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    for _ in range(5):
        square = matrix @ matrix.T
        factor = torch.addmm(square, square, square, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, factor, matrix, beta=3.4445)
    return matrix


class Muon(torch.optim.Optimizer):
    """Momentum that is made orthogonal (Jordan and others, 2024). It learns faster than Adam here.

    torch's own has no place for biases, which here take steps of a like size.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model.parameters(), {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for each in group["params"]:
            mean = self.state[each].setdefault("mean", torch.zeros_like(each))
            step = each.grad.lerp(mean.lerp_(each.grad, 1 - MOMENTUM), MOMENTUM)
            step /= step.norm() + 1e-12
            if each.ndim > 1:
                step = _orthogonal(step.to(NUMBERS))
                each.mul_(1 - group["lr"] * DECAY)
            each.add_(step, alpha=-0.2 * group["lr"] * max(each.shape) ** 0.5)


class Learner(Trainee[Model]):
    def learn(self, examples: Examples, rate: float, rng: np.random.Generator) -> None:
        """Each once. Only the differences within a position count."""
        views, slots, gains = (torch.from_numpy(each).to(DEVICE) for each in examples)
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        order = torch.from_numpy(rng.permutation(len(views))).to(DEVICE)
        for rows in order.tensor_split(max(1, len(order) // BATCH)):
            with torch.autocast(DEVICE, torch.bfloat16, _IS_HALVED):
                outputs = self._model(views.index_select(0, rows).to(NUMBERS))
            is_legal = ~gains[rows].isnan()
            errors = (outputs.float().gather(1, slots[rows]) - gains[rows].nan_to_num()) * is_legal
            errors = errors - is_legal * (errors.sum(1) / is_legal.sum(1))[:, None]
            self._descend(errors.square().sum(1).mean())


Teaching = Callable[[Outputs, np.random.Generator, int, int], Examples]


def _teaching(game: Game, stage: Stage) -> Teaching:
    """From the network, chance, a number of deals and the blur, to examples."""
    if stage.number:
        name = BIDDER if stage.name == CARDS else CARDS
        other = _outputs_of(_model(game, name, stage.before(name)))
        examples = practice.card_examples if stage.name == CARDS else practice.call_examples
        return lambda own, *more: examples(own, other, *more)
    solved = belote_solved.stored(stage.solved)
    if stage.name == BIDDER:
        return lambda own, *more: practice.solved_call_examples(own, solved, *more)
    return lambda *_: Examples(**solved)


def train(game: Game, stage: Stage, advance: Callable[[int], None]) -> None:
    """After an interruption it goes on from its last saving, and ends with the same weights."""
    torch.manual_seed(seed_of(stage.name))
    model = _model(game, stage.name, stage.before(stage.name) if stage.number else None)
    learner = Learner(model, Muon(model))
    if stage.state.exists():
        learner.restore(stage.state, DEVICE)
        advance(learner.games)
    teaching, saved = _teaching(game, stage), time.monotonic()
    while count := min(DEALS_PER_ROUND, stage.deals - learner.games):
        rng = np.random.default_rng(seed_of(stage.name, stage.number, learner.games))
        examples = teaching(_outputs_of(learner.mean), rng, count, stage.blur)
        rate = float(np.interp(learner.games, (0, stage.deals), stage.rates))
        learner.learn(examples, rate, rng)
        learner.games += count
        if time.monotonic() > saved + SAVED_EVERY:
            learner.save(stage.state)
            saved = time.monotonic()
        advance(count)
    learner.mean.exported().save(stage.path, {"deals": stage.deals})
    stage.state.unlink(missing_ok=True)
