"""Turns as records give them: text to written codes and back, and the action that a code means.

For example `31: 8/5 6/5`, `65: bar/19*/14`, `22: 2/off(2) 4/0` and `55: cannot move`.
"""

import re
from itertools import pairwise

import numpy as np

from plylake.games.backgammon.board import BAR, NO_ROLL, OFF, obstacles_to, side_of
from plylake.games.backgammon.plays import (
    CODES,
    DOUBLE,
    DROP,
    FIRST_HOP,
    HIT,
    HOP_BITS,
    HOP_MASK,
    MOST_HOPS,
    PASS,
    POINT_BITS,
    POINT_MASK,
    ROLL_MASK,
    TAKE,
    TURN,
    ends_of,
    hop_at,
    hop_count,
    hop_of,
    is_turn,
    outcome,
    with_hop,
)
from plylake.rules.interface import CHANCE, NO_ACTION, SEVERAL_ACTIONS, State, legal
from plylake.support.jit import helper

LONGEST_QUOTE = 30

_NAMES = {PASS: "pass", DOUBLE: "double", TAKE: "take", DROP: "drop"}
_NAMED = {name + end: code for code, name in _NAMES.items() for end in ("", "s") if code != PASS}
_NAMED["pass"] = PASS
_POINT_NAMES = {BAR: "bar", OFF: "off"}
_POINTS = {str(point): point for point in range(BAR + 1)} | {"bar": BAR, "off": OFF}

_NO_PLAY = r"cannot\s+move|pass"
_TURN = rf"[1-6]{{2}}:(?:(?:\s*[^\s,;:/]+/[^\s,;]*)+|\s*(?:{_NO_PLAY}))?"
_STAKE = r"\s*=>\s*[0-9]+"
_RESULT = r"(?:wins|losses)\s+[0-9]+\s+points?(?:\s+and\s+the\s+match)?"

FILLER_PATTERN = rf"(?i:[0-9]{{1,4}}\)|{_RESULT})"
WORD_PATTERN = rf"{FILLER_PATTERN}|(?i:{_TURN}|doubles?{_STAKE})|[^\s,;]+"

_WORD, _FILLER = re.compile(WORD_PATTERN), re.compile(FILLER_PATTERN)
_ROLLED = re.compile(rf"([1-6])([1-6]):\s*(?:{_NO_PLAY}|(.*))", re.DOTALL)
_PATH = re.compile(r"(\w+(?:/\w+\*?)+)(?:\(([1-4])\))?")


def _hops(path: str) -> list[int]:
    """Of one checker's path, or of several checkers' that take the same one."""
    if not (parts := _PATH.fullmatch(path)):
        raise ValueError(f"{path[:LONGEST_QUOTE]!r} is not a checker's move, such as 13/7*(2)")
    hops = []
    for left, reached in pairwise(parts[1].split("/")):
        origin, target = _POINTS.get(left.rstrip("*")), _POINTS.get(reached.rstrip("*"))
        if origin is None or target is None or origin <= target:
            raise ValueError(f"{path[:LONGEST_QUOTE]!r} must run down from bar (25) to off (0)")
        hops.append(origin | target << POINT_BITS | HIT * reached.endswith("*"))
    return hops + [hop & ~HIT for hop in hops] * (int(parts[2] or 1) - 1)


def _code(word: str) -> int:
    plain = word.lower()
    if named := _NAMED.get(re.sub(rf"{_STAKE}$", "", plain)):
        return named
    if not (turn := _ROLLED.fullmatch(plain)):
        raise ValueError(f"{word[:LONGEST_QUOTE]!r} is not a backgammon move, such as 31: 8/5 6/5")
    hops = [hop for path in (turn[3] or "").split() for hop in _hops(path)]
    if len(hops) > MOST_HOPS:
        raise ValueError(f"{word[:LONGEST_QUOTE]!r} moves more than {MOST_HOPS} times")
    roll = int(max(turn[1], turn[2]) + min(turn[1], turn[2]))
    return TURN | roll | sum(hop << FIRST_HOP + place * HOP_BITS for place, hop in enumerate(hops))


def parse(text: str) -> list[int]:
    """One code for each turn or cube action. Move numbers and the result are skipped."""
    return [_code(word) for word in _WORD.findall(text) if not _FILLER.fullmatch(word)]


def _paths(code: int) -> list[str]:
    """A hop that goes on from the hit before it is written as part of the same path."""
    paths: list[str] = []
    hops = code >> FIRST_HOP
    while hops:
        hop, hops = hops & HOP_MASK, hops >> HOP_BITS
        ends = hop & POINT_MASK, hop >> POINT_BITS & POINT_MASK
        origin, target = (_POINT_NAMES.get(point, str(point)) for point in ends)
        if not (paths and paths[-1].endswith(f"/{origin}*")):
            paths.append(origin)
        paths[-1] += f"/{target}*" if hop & HIT else f"/{target}"
    return paths


def notation(code: int) -> str:
    if not (0 < code < CODES and code & TURN):
        return _NAMES.get(code, str(code))
    runs: list[list[str]] = []
    for path in _paths(code):
        if runs and path == runs[-1][0].replace("*", ""):
            runs[-1].append(path)
        else:
            runs.append([path])
    played = " ".join(run[0] if len(run) == 1 else f"{run[0]}({len(run)})" for run in runs)
    return f"{code & ROLL_MASK}: {played or 'cannot move'}"


def kind(action: int) -> str:
    if action in (DOUBLE, TAKE, DROP):
        return "cube"
    return "pass" if action == PASS else "play"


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
