"""One game of backgammon. Seat 0 won the opening roll. The payoff is points, the cube included.

A turn is a roll by chance and then one action. Before the roll a record may `interrupt` with a
double, which `legal` never offers unasked: so agents play cubeless, and not doubling is no move.
"""

from itertools import permutations

import numpy as np

from plylake.games.backgammon import measures, notation
from plylake.games.backgammon.board import (
    BAR,
    CENTRED,
    CHECKERS,
    HOME_SIZE,
    NO_ROLL,
    OFF,
    STATE,
    obstacles_to,
    on_turn,
    side_of,
    start,
)
from plylake.games.backgammon.columns import FACTS
from plylake.games.backgammon.plays import (
    DOUBLE,
    DROP,
    MOST_HOPS,
    MOST_PLAYS,
    PASS,
    TAKE,
    bears_off_all,
    ends_of,
    hop_at,
    hop_count,
    write_plays,
)
from plylake.rules import interface
from plylake.rules.interface import CHANCE, OVER, Game, State
from plylake.support.chance import mix
from plylake.support.jit import helper

FACES = range(1, 7)
DICE = np.array([*permutations(FACES, 2), *zip(FACES, FACES, strict=True)])  # doubles come last
ROLLS = 10 * DICE.max(axis=1) + DICE.min(axis=1)
OPENING_ROLLS = len(ROLLS) - len(FACES)

SINGLE, GAMMON, BACKGAMMON_WIN = 1, 2, 3

# Hits can prolong a game for ever, and kernels write into fixed room. So it is drawn at this
# length, which the docs compare with real and random games.
MOST_TURNS = 2000
MOST_DOUBLES = 16


@helper
def _write_rolls(is_opening: bool, actions: np.ndarray) -> int:
    count = OPENING_ROLLS if is_opening else len(ROLLS)
    for index in range(count):
        actions[index] = ROLLS[index]
    return count


def _legal(state: State, actions: np.ndarray) -> int:
    seat = on_turn(state)
    if state.actor == OVER:
        return 0
    if state.actor == CHANCE:
        return _write_rolls(state.turns == 0, actions)
    if state.actor != seat:
        actions[0], actions[1] = TAKE, DROP
        return 2
    if state.roll == NO_ROLL:
        actions[0] = DOUBLE
        return 1
    actions[0] = PASS
    count = write_plays(side_of(state, seat), obstacles_to(state, seat), state.roll, actions)
    return max(count, 1)


def _interrupt(state: State, code: int) -> None:
    if code == DOUBLE and state.actor == CHANCE and state.turns and state.doubles < MOST_DOUBLES:
        has_cube = state.cube_owner == CENTRED or state.cube_owner == on_turn(state)
        state.actor = on_turn(state) if has_cube else CHANCE


@helper
def _size_of_loss(state: State, loser: int) -> int:
    if state.checkers[loser, OFF]:
        return SINGLE
    for point in range(BAR - HOME_SIZE, BAR + 1):
        if state.checkers[loser, point]:
            return BACKGAMMON_WIN
    return GAMMON


@helper
def _end(state: State, winner: int, size: int) -> None:
    state.won = (-size if winner else size) * (1 << state.doubles)
    state.actor = OVER


@helper
def _move_checkers(state: State, seat: int, action: int) -> None:
    for place in range(hop_count(action)):
        origin, target = ends_of(hop_at(action, place))
        state.checkers[seat, origin] -= 1
        state.checkers[seat, target] += 1
        if target != OFF and state.checkers[1 - seat, BAR - target]:
            state.checkers[1 - seat, BAR - target] = 0
            state.checkers[1 - seat, BAR] += 1


def _play(state: State, action: int) -> None:
    seat = on_turn(state)
    if state.actor == CHANCE:
        state.roll, state.actor = action, seat
    elif action == DOUBLE:
        state.actor = 1 - seat
    elif action == TAKE:
        state.doubles, state.cube_owner, state.actor = state.doubles + 1, 1 - seat, CHANCE
    elif action == DROP:
        _end(state, seat, SINGLE)
    else:
        _move_checkers(state, seat, action)
        state.roll, state.turns = NO_ROLL, state.turns + 1
        state.actor = OVER if state.turns == MOST_TURNS else CHANCE
        if state.checkers[seat, OFF] == CHECKERS:
            _end(state, seat, _size_of_loss(state, 1 - seat))


def _payoff(state: State, seat: int) -> float:
    return float(-state.won if seat else state.won)


def _view_key(state: State, seat: int) -> np.int64:
    """The same for either seat in the same spot."""
    own, other = side_of(state, seat), side_of(state, 1 - seat)
    cube = 0 if state.cube_owner == CENTRED else 2 * state.doubles + (state.cube_owner == seat)
    key = np.uint64(state.roll | cube << 8 | (on_turn(state) == seat) << 16)
    for counts in (own.near, own.far, other.near, other.far):
        key = mix(mix(key) ^ np.uint64(counts))
    return np.int64(key)


def _can_win(state: State, spare: np.ndarray, actions: np.ndarray) -> bool:
    """With the roll in hand, or with any roll if it is still to come."""
    seat = on_turn(state)
    if state.checkers[seat, OFF] < CHECKERS - MOST_HOPS:
        return False
    side, obstacles = side_of(state, seat), obstacles_to(state, seat)
    for index in range(len(ROLLS)):
        is_possible = state.actor == CHANCE or state.roll == ROLLS[index]
        if is_possible and bears_off_all(side, obstacles.open, DICE[index, 0], DICE[index, 1]):
            return True
    return False


def _score(payoffs: np.ndarray) -> np.ndarray:
    """Linear from losing a backgammon to winning one. The cube cannot take it beyond those."""
    return 0.5 + np.clip(payoffs / BACKGAMMON_WIN, -1, 1) / 2


BACKGAMMON = Game(
    name="backgammon",
    version=1,
    state=STATE,
    start=start,
    operations={
        interface.legal: _legal,
        interface.play: _play,
        interface.payoff: _payoff,
        interface.view_key: _view_key,
        interface.measure: measures.measure,
        interface.observe: measures.observe,
        interface.interrupt: _interrupt,
        interface.resolve: notation.resolve,
        interface.spell: notation.spell,
        interface.can_win: _can_win,
    },
    max_actions=MOST_PLAYS,
    max_steps=2 * MOST_TURNS + 2 * MOST_DOUBLES,
    notation=notation.notation,
    parse=notation.parse,
    kind=notation.kind,
    score=_score,
    facts=FACTS,
    stake=BACKGAMMON_WIN,
    small_loss=0.015,
    pass_action=PASS,
    view=measures.VIEW,
    word_pattern=notation.WORD_PATTERN,
    filler_pattern=notation.FILLER_PATTERN,
)
