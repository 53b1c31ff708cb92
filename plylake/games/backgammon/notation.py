"""Turns as text: `31: 8/5 6/5`, `65: bar/19*/14`, `22: 2/off(2) 4/0`, `55: cannot move`."""

import re
from itertools import pairwise

from plylake.games.backgammon.board import BAR, OFF
from plylake.games.backgammon.codes import (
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
)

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
