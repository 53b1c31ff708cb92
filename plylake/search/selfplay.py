"""Train a pattern evaluator from nothing, by TD(λ) over games against itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plylake.rules.interface import OVER, Game, patterns, play, standing
from plylake.search.alphabeta import WEIGHT_STEP, Scratch, new_scratch, value_moves, weigh
from plylake.support.chance import below, seed_of, softmax_choice, uniform
from plylake.support.jit import helper, kernel
from plylake.support.parallel import slices

TRACE_DECAY = 0.7
# Mostly plausible moves, so that the evaluator is best in the positions that players reach.
TEMPERATURE = 1.0
RANDOM_MOVES = 0.03
EXACT_FROM = 4

# A weight's step shrinks as it is seen more often: rare patterns learn at once, and common ones
# settle. The floor lets them follow the policy as it improves.
FIRST_STEP = 0.012
STEP_HALVED_AFTER = 100  # visits
SMALLEST_STEP = 0.0001
STEPS_SUIT = 48  # active patterns; with more, each takes a smaller share of the error

GAMES_PER_CALL = 1000


class _Learner(NamedTuple):
    precise: np.ndarray  # [weight]
    weights: np.ndarray  # [weight] the same, rounded, which searches faster
    visits: np.ndarray  # [weight]
    twins: np.ndarray  # [weight]
    history: np.ndarray  # [step] the positions of the current game
    best_values: np.ndarray  # [step] the search's value of each, for seat 0
    explored: np.ndarray  # [step] whether another move than the best was played
    values: np.ndarray  # [action]


@helper
def _play_game(learner: _Learner, scratch: Scratch, depth: int, stream: np.ndarray) -> int:
    """Play out the root position, fill in the history, and return its length."""
    state = scratch.states[0]
    steps = 0
    while state.actor != OVER:
        count = value_moves(scratch, learner.weights, depth, EXACT_FROM, learner.values)
        values = learner.values[:count]
        choice = softmax_choice(values, TEMPERATURE, stream)
        if uniform(stream) < RANDOM_MOVES:
            choice = below(stream, count)
        best = np.argmax(values)
        learner.history[steps] = state
        learner.best_values[steps] = values[best] * (1 if state.actor == 0 else -1)
        learner.explored[steps] = choice != best
        play(state, scratch.actions[0, choice])
        steps += 1
    return steps


@helper
def _nudge(learner: _Learner, indices: np.ndarray, target: float) -> None:
    error = (target - weigh(learner.weights, indices, len(indices))) / WEIGHT_STEP
    error *= min(1, STEPS_SUIT / len(indices))
    for index in indices:
        step = FIRST_STEP / np.sqrt(1 + 3 * learner.visits[index] / STEP_HALVED_AFTER)
        weight = learner.precise[index] + max(step, SMALLEST_STEP) * error
        visits = learner.visits[index] + 1
        for each in (index, learner.twins[index]):
            learner.precise[each], learner.visits[each] = weight, visits
            learner.weights[each] = np.rint(weight)


@kernel
def _learn(
    learner: _Learner, scratch: Scratch, starts: np.ndarray, depth: int, stream: np.ndarray
) -> None:
    for start in starts:
        scratch.states[0] = start
        steps = _play_game(learner, scratch, depth, stream)
        target = standing(scratch.states[0], 0)
        for step in range(steps - 1, -1, -1):
            # What followed a worse move says nothing about the position before it.
            decay = 0.0 if learner.explored[step] else TRACE_DECAY
            target = decay * target + (1 - decay) * learner.best_values[step]
            state = learner.history[step]
            count = patterns(state, scratch.indices)
            _nudge(learner, scratch.indices[:count], target if state.actor == 0 else -target)


def train_evaluator(
    game: Game,
    *,
    run: str,
    snapshots: Sequence[int],
    depth: int = 1,
    advance: Callable[[int], None] = lambda _: None,
) -> Iterator[np.ndarray]:
    """Yield the weights after each rising number of games in `snapshots`. `run` is the seed."""
    scratch = new_scratch(game)
    assert game.patterns is not None
    learner = _Learner(
        precise=np.zeros(game.patterns.weights, np.float32),
        weights=np.zeros(game.patterns.weights, np.int16),
        visits=np.zeros(game.patterns.weights, np.float32),
        twins=game.patterns.twins(),
        history=np.zeros(game.max_steps, game.state),
        best_values=np.empty(game.max_steps),
        explored=np.empty(game.max_steps, np.bool_),
        values=np.empty(game.max_actions),
    )
    stream = np.array([seed_of(game.name, run)], np.uint64)
    starts = np.repeat(game.start(), GAMES_PER_CALL)
    for games in np.diff([0, *snapshots]):
        for part in slices(int(games), GAMES_PER_CALL):
            _learn(learner, scratch, starts[: part.stop - part.start], depth, stream)
            advance(part.stop - part.start)
        yield learner.weights.copy()
