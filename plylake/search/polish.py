"""Train a network of two hidden layers by TD(λ), in a game with dice and no secrets.

A view is mostly zeros, and a kernel that skips them plays four times as many games as torch does.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plylake.rules.interface import CHANCE, OVER, Game, legal, observe, payoff, play
from plylake.search.network import Network
from plylake.support.chance import below, seed_of
from plylake.support.jit import helper, kernel, subroutine

TRACE_DECAY = 0.4
FIRST_STEP, LAST_STEP = 0.01, 0.001
HIDDEN = (128, 64)
GAMES_PER_CALL = 500
AVERAGED_SHARE = 0.1  # a snapshot is the mean of the weights over this last part of the run so far


class _Layer(NamedTuple):
    weights: np.ndarray  # [in, out]
    bias: np.ndarray
    sums: np.ndarray  # [out] before the ReLU
    slopes: np.ndarray  # [out] the change wanted in `sums`


class _Learner(NamedTuple):
    first: _Layer
    second: _Layer
    last: _Layer
    inputs: np.ndarray
    history: np.ndarray  # [step] the position after each move of the current game
    movers: np.ndarray  # [step]
    values: np.ndarray  # [step] for its mover
    actions: np.ndarray


@subroutine
def _forward(layer: _Layer, inputs: np.ndarray, floor: float) -> None:
    sums = layer.sums
    for out in range(len(sums)):
        sums[out] = layer.bias[out]
    for unit in range(len(inputs)):
        signal = inputs[unit]
        if signal != 0 and signal > floor:
            row = layer.weights[unit]
            for out in range(len(sums)):
                sums[out] += signal * row[out]


@subroutine
def _adjust(layer: _Layer, inputs: np.ndarray, floor: float) -> None:
    slopes = layer.slopes
    for out in range(len(slopes)):
        layer.bias[out] += slopes[out]
    for unit in range(len(inputs)):
        signal = inputs[unit]
        if signal != 0 and signal > floor:
            row = layer.weights[unit]
            for out in range(len(slopes)):
                row[out] += signal * slopes[out]


@subroutine
def _backward(layer: _Layer, under: _Layer) -> None:
    for unit in range(len(under.sums)):
        total = np.float32(0)
        if under.sums[unit] > 0:
            for out in range(len(layer.slopes)):
                total += layer.weights[unit, out] * layer.slopes[out]
        under.slopes[unit] = total


@helper
def _value(learner: _Learner, step: int, seat: int) -> float:
    for unit in range(len(learner.inputs)):
        learner.inputs[unit] = 0
    observe(learner.history[step], seat, learner.inputs)
    _forward(learner.first, learner.inputs, -np.inf)
    _forward(learner.second, learner.first.sums, 0.0)
    _forward(learner.last, learner.second.sums, 0.0)
    return learner.last.sums[0]


@helper
def _play_game(learner: _Learner, states: np.ndarray, stake: float, stream: np.ndarray) -> int:
    """Play out `states[0]`, fill in the history, and return its length. Dice do the exploring."""
    state, steps = states[0], 0
    while state.actor != OVER:
        count, seat = legal(state, learner.actions), int(state.actor)
        if seat == CHANCE:
            play(state, learner.actions[below(stream, count)])
            continue
        choice, best = 0, -np.inf
        for index in range(count):
            learner.history[steps] = state
            play(learner.history[steps], learner.actions[index])
            if learner.history[steps].actor == OVER:
                value = payoff(learner.history[steps], seat) / stake
            else:
                value = _value(learner, steps, seat)
            if value > best:
                choice, best = index, value
        play(state, learner.actions[choice])
        learner.history[steps], learner.movers[steps], learner.values[steps] = state, seat, best
        steps += 1
    return steps


@kernel
def _learn(
    learner: _Learner, starts: np.ndarray, stake: float, rate: float, stream: np.ndarray
) -> None:
    for game in range(len(starts)):
        steps = _play_game(learner, starts[game:], stake, stream)
        target = learner.values[steps - 1]
        for step in range(steps - 1, -1, -1):
            seat = learner.movers[step]
            learner.last.slopes[0] = rate * (target - _value(learner, step, seat))
            _backward(learner.last, learner.second)
            _backward(learner.second, learner.first)
            _adjust(learner.last, learner.second.sums, 0.0)
            _adjust(learner.second, learner.first.sums, 0.0)
            _adjust(learner.first, learner.inputs, -np.inf)
            target = TRACE_DECAY * target + (1 - TRACE_DECAY) * learner.values[step]
            target *= 1 if step and learner.movers[step - 1] == seat else -1


def untrained(game: Game, run: str) -> Network:
    assert game.view is not None
    rng, sizes = np.random.default_rng(seed_of(game.name, run)), (*game.view.shape, *HIDDEN, 1)
    weights = (rng.normal(0, shape[0] ** -0.5 / 2, shape) for shape in pairwise(sizes))
    biases = (np.zeros(size, np.float32) for size in sizes[1:])
    return Network(tuple(each.astype(np.float32) for each in weights), tuple(biases))


def polished(
    game: Game,
    network: Network,
    *,
    run: str,
    snapshots: Sequence[int],
    advance: Callable[[int], None],
) -> Iterator[Network]:
    """The network after each of these numbers of games against itself. `run` is the seed."""
    layers = [
        _Layer(np.array(weights, np.float32, order="C"), bias.copy(), 0 * bias, 0 * bias)
        for weights, bias in zip(network.weights, network.biases, strict=True)
    ]
    first, second, last = layers
    view, history = np.zeros(len(first.weights), np.float32), np.zeros(game.max_steps, game.state)
    movers, values = np.zeros(game.max_steps, np.int64), np.zeros(game.max_steps)
    learner = _Learner(first, second, last, view, history, movers, values, game.action_buffer())
    stream = np.array([seed_of(game.name, run)], np.uint64)
    arrays = [*(layer.weights for layer in layers), *(layer.bias for layer in layers)]
    stops = sorted({*range(GAMES_PER_CALL, snapshots[-1], GAMES_PER_CALL), *snapshots})
    kept: dict[int, list[np.ndarray]] = {}
    for played, stop in pairwise([0, *stops]):
        rate = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** (played / snapshots[-1])
        starts = np.repeat(game.start(), stop - played)
        _learn(learner, starts, float(game.stake or 1), rate, stream)
        advance(stop - played)
        kept = {at: each for at, each in kept.items() if at > (1 - AVERAGED_SHARE) * stop}
        kept[stop] = [each.copy() for each in arrays]
        for _ in range(snapshots.count(stop)):
            means = [np.mean(each, axis=0) for each in zip(*kept.values(), strict=True)]
            yield Network(tuple(means[: len(layers)]), tuple(means[len(layers) :]))
