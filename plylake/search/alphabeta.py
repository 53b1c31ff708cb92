"""Alpha-beta over a linear pattern evaluator, for two seats with no chance or hidden cards.

Values are in the unit of `standing`. The sign flips only when the mover changes, and a forced
move costs no depth. With a `margin` the search is selective: it gives up on a line whose static
value lies that far outside the bounds.
"""

from typing import Any, NamedTuple

import numpy as np

from plylake.rules.interface import OVER, Game, State, horizon, legal, patterns, play, standing
from plylake.support.errors import PlylakeError
from plylake.support.jit import by_reference, helper

WEIGHT_STEP = 1 / 64  # what a weight of 1 is worth; trained weights are 16-bit integers
UNBOUNDED = 1e9
TO_THE_END = 1000  # a depth that no game reaches

# Sorting moves costs one evaluation each, which pays only this far from the leaves, and a ply
# further where the moves that were best elsewhere can go first instead.
SORT_FROM_DEPTH = 2
SORT_FROM_HORIZON = 7
GUESSED = 3  # of those. If none cuts the search short, it is unlikely that any will
SLOTS = 64  # which actions share by their last bits


class Scratch(NamedTuple):
    """The memory that one thread searches in. The root position is `states[0]`."""

    states: np.ndarray  # [level]
    actions: np.ndarray  # [level, action]
    guesses: np.ndarray  # [level, action]
    merits: np.ndarray  # [level, slot]: how often an action has proved best there
    replies: np.ndarray  # [level, slot]: the action that was last best after that one
    indices: np.ndarray  # [active pattern]
    margin: float


def new_scratch(game: Game, margin: float | None = None) -> Scratch:
    if game.patterns is None:
        raise PlylakeError(f"{game.name} has no evaluator to search with.")
    levels = game.max_steps + 2
    return Scratch(
        states=np.zeros(levels, game.state),
        actions=game.action_buffer(levels),
        guesses=np.empty((levels, game.max_actions)),
        merits=np.zeros((levels, SLOTS), np.int32),
        replies=np.full((levels, SLOTS), -1),
        indices=np.empty(game.patterns.active, np.uint32),
        margin=float(margin or UNBOUNDED),
    )


@helper
def weigh(weights: np.ndarray, indices: np.ndarray, count: int) -> float:
    """The sum of the active weights. Whole numbers add up the same in any order."""
    total = 0
    for index in range(count):
        total += weights[indices[index]]
    return total * WEIGHT_STEP


@helper
def evaluate(state: State, seat: Any, weights: np.ndarray, indices: np.ndarray) -> float:
    """The position's worth to `seat`, with no search."""
    if state.actor == OVER:
        return standing(state, seat)
    total = weigh(weights, indices, patterns(state, indices))
    return total if state.actor == seat else -total


@helper
def descend(scratch: Scratch, level: int, action: Any) -> State:
    """Put the position after `action` on the next level, and return it."""
    below = np.uint64(level + 1)
    scratch.states[below] = scratch.states[np.uint64(level)]
    child = scratch.states[below]
    play(child, action)
    return child


@helper
def _sort_best_first(scratch: Scratch, weights: np.ndarray, level: int, count: int) -> None:
    seat = scratch.states[level].actor
    actions, guesses = scratch.actions[level], scratch.guesses[level]
    for index in range(count):
        action = actions[index]
        guess = evaluate(descend(scratch, level, action), seat, weights, scratch.indices)
        place = index
        while place > 0 and guesses[place - 1] < guess:
            actions[place], guesses[place] = actions[place - 1], guesses[place - 1]
            place -= 1
        actions[place], guesses[place] = action, guess


@helper
def _slot(action: int) -> np.uint64:
    return np.uint64(action & (SLOTS - 1))


@helper
def _put_likeliest(scratch: Scratch, level: int, place: int, count: int, reply: int) -> None:
    """Of the actions from `place` on."""
    actions, merits = scratch.actions[np.uint64(level)], scratch.merits[np.uint64(level)]
    most, chosen, index = np.int64(-1), place, place
    while True:
        action = actions[np.uint64(index)]
        merit = np.int64(merits[_slot(action)]) | np.int64(action == reply) << 32
        chosen = index if merit > most else chosen
        most = max(most, merit)
        index += 1
        if index == count:
            break
    here, there = np.uint64(place), np.uint64(chosen)
    actions[here], actions[there] = actions[there], actions[here]


@helper
def _search(
    scratch: Scratch,
    weights: np.ndarray,
    level: Any,
    seat: Any,
    last: Any,
    depth: int,
    alpha: float,
    beta: float,
) -> float:
    """The worth to `seat` of the position at `level`; exact if it lies between the bounds.

    `last` is the action that led to it.
    """
    here = np.uint64(level)
    state, actions = scratch.states[here], scratch.actions[here]
    if depth == 0 or state.actor == OVER:
        return evaluate(state, seat, weights, scratch.indices)
    if scratch.margin < UNBOUNDED and depth < horizon(state):
        static = evaluate(state, seat, weights, scratch.indices)
        if not alpha - scratch.margin < static < beta + scratch.margin:
            return static
    mover = np.int64(state.actor)
    if mover != seat:
        alpha, beta = -beta, -alpha
    count = legal(state, actions)
    # A selective search's values depend on the order, which no earlier search may then affect.
    may_guess = scratch.margin == UNBOUNDED
    guessed = min(GUESSED, count - 1) if may_guess else 0
    if count > 1:
        if depth >= SORT_FROM_DEPTH + may_guess and horizon(state) >= SORT_FROM_HORIZON:
            _sort_best_first(scratch, weights, level, count)
            guessed = 0
        depth -= 1
    best = -UNBOUNDED
    best_action = reply = scratch.replies[here, _slot(last)]
    for index in range(count):
        if index < guessed:
            _put_likeliest(scratch, level, index, count, reply)
        action = np.int64(actions[np.uint64(index)])
        child = descend(scratch, level, action)
        if depth == 0:
            value = evaluate(child, mover, weights, scratch.indices)
        else:
            low = max(alpha, best)
            value = _search(scratch, weights, level + 1, mover, action, depth, low, beta)
        best_action = action if value > best else best_action
        best = max(best, value)
        if best >= beta:
            break
    if best > alpha or depth == 0:
        scratch.replies[here, _slot(last)] = best_action
        scratch.merits[here, _slot(best_action)] += 1
    return best if mover == seat else -best


@helper
def worth(scratch: Scratch, weights: np.ndarray, depth: int, low: float, high: float) -> float:
    """Of the root to seat 0; exact if it lies between the bounds."""
    zero = np.int64(0)
    return _search(by_reference(scratch), weights, zero, zero, zero, depth, low, high)


@helper
def value_moves(
    scratch: Scratch, weights: np.ndarray, depth: int, exact_from: int, values: np.ndarray
) -> int:
    """Value every move at the root for its mover, and return their number.

    The moves are left in `scratch.actions[0]`. `depth` counts the move itself. With `exact_from`
    actions left or fewer, the search runs to the end of the game.
    """
    root = scratch.states[0]
    if horizon(root) <= exact_from:
        depth = TO_THE_END
    count = legal(root, scratch.actions[0])
    # Casts keep Numba from compiling a second copy of the recursion for literal arguments.
    level, seat, bound = np.int64(1), np.int64(root.actor), np.float64(UNBOUNDED)
    shared = by_reference(scratch)
    for below in range(1, min(depth, horizon(root)) + 1):  # an earlier root is seldom alike
        for slot in range(SLOTS):
            scratch.merits[below, slot], scratch.replies[below, slot] = 0, -1
    for index in range(count):
        action = np.int64(scratch.actions[0, index])
        descend(scratch, 0, action)
        # Adding 0 turns -0.0 into 0.0. Which of the two a search finds depends on the order.
        values[index] = (
            _search(shared, weights, level, seat, action, depth - 1, -bound, bound) + 0.0
        )
    return count
