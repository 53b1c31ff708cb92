"""From a turn as a record gives it to the action that it means, and back."""

import numpy as np

from plylake.games.backgammon.board import BAR, NO_ROLL, OFF, obstacles_to, side_of
from plylake.games.backgammon.codes import (
    HIT,
    PASS,
    POINT_MASK,
    ROLL_MASK,
    TURN,
    ends_of,
    hop_at,
    hop_count,
    hop_of,
    is_turn,
    with_hop,
)
from plylake.games.backgammon.plays import outcome
from plylake.rules.interface import CHANCE, NO_ACTION, SEVERAL_ACTIONS, State, legal
from plylake.support.jit import helper


@helper
def _goes_forward_to_open_points(code: int, open_points: int) -> bool:
    for place in range(hop_count(code)):
        origin, target = ends_of(hop_at(code, place))
        if not target < origin <= BAR or not (target == OFF or open_points >> target & 1):
            return False
    return True


@helper
def _play_meant(state: State, code: int, actions: np.ndarray, count: int) -> int:
    """The play that leaves the checkers where `code` does.

    It hits the blots that `code` lands on, marked or not, since some sites mark none. It hits
    others on the way only if it must.
    """
    side, obstacles = side_of(state, state.actor), obstacles_to(state, state.actor)
    if not _goes_forward_to_open_points(code, obstacles.open):
        return NO_ACTION
    near, far, hits = outcome(side, obstacles.blots, code)
    meant = NO_ACTION
    for index in range(count):
        its_near, its_far, its_hits = outcome(side, obstacles.blots, actions[index])
        if its_near == near and its_far == far and its_hits & hits == hits:
            if its_hits == hits:
                return actions[index]
            meant = actions[index] if meant == NO_ACTION else SEVERAL_ACTIONS
    return meant


def resolve(state: State, code: int, actions: np.ndarray) -> int:
    if state.actor == CHANCE and is_turn(code):
        code &= ROLL_MASK
    count = legal(state, actions)
    for index in range(count):
        if actions[index] == code:
            return code
    if state.roll == NO_ROLL or not is_turn(code) or code & ROLL_MASK != state.roll:
        return NO_ACTION
    if actions[0] == PASS:
        return NO_ACTION if hop_count(code) else PASS
    return _play_meant(state, code, actions, count)


@helper
def _last_to_reach(code: int, point: int) -> int:
    """The place of the last hop that lands on `point` with no hit, or -1."""
    place = hop_count(code) - 1
    while place >= 0 and hop_at(code, place) & ~POINT_MASK != hop_of(0, point):
        place -= 1
    return place


@helper
def _precedence(hop: int) -> tuple[int, int, int]:
    origin, target = ends_of(hop)
    return origin, target, hop & HIT


@helper
def _in_order(code: int) -> int:
    """Higher origins first, then shorter hops, and of equal ones the one that hits."""
    place = 1
    while place < hop_count(code):
        first, second = hop_at(code, place - 1), hop_at(code, place)
        if _precedence(first) < _precedence(second):
            code, place = with_hop(with_hop(code, place - 1, second), place, first), 0
        place += 1
    return code


def spell(before: State, action: int, after: State) -> int:
    """Hits are marked, and a checker's hops are joined except where it hits on the way."""
    if before.roll == NO_ROLL:
        return action
    blots = obstacles_to(before, before.actor).blots
    code = TURN | before.roll
    for index in range(hop_count(action)):
        origin, target = ends_of(hop_at(action, index))
        place = _last_to_reach(code, origin)
        if place < 0:
            place = hop_count(code)
        else:
            origin, _ = ends_of(hop_at(code, place))
        code = with_hop(code, place, hop_of(origin, target) | HIT * (blots >> target & 1))
        blots &= ~(1 << target)
    return _in_order(code)
