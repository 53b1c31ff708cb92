"""Lengths of time and time controls, as people and programs write them."""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000  # in milliseconds
MOST_PERIODS = 10
USUAL_MOVES = 40
# Lichess's classes, each with the time that it stays below for `USUAL_MOVES` moves.
SPEEDS = {
    "ultrabullet": 30 * SECOND,
    "bullet": 3 * MINUTE,
    "blitz": 8 * MINUTE,
    "rapid": 25 * MINUTE,
    "classical": DAY,
}
SLOWEST = "correspondence"
DELAY = r"(?:delay|d)/?\s*(?=[0-9])"  # as in G/60;d5: an increment that cannot be saved up

_NUMBER = r"[0-9]{1,9}(?:[.,][0-9]+)?"
_UNITS = {
    DAY: "days?|d",
    HOUR: "hours?|hrs?|h",
    MINUTE: "minutes?|mins?|m|'|\u2032",
    SECOND: "seconds?|secs?|s|\"|''|\u2033",
    1: "milliseconds?|msecs?|ms",
}
# pandas writes `0 days 00:01:30`, and ISO 8601 `PT1M30S`.
_COLONS = (
    r"^-?(?:([0-9]{1,5}) days?,? )?(?:([0-9]{1,6}):)?([0-9]{1,6}):([0-9]{1,2}(?:[.,][0-9]+)?)$"
)
_IN_UNITS = "^-?(?:pt)?{}$".format(
    "".join(rf"(?:({_NUMBER})\s*(?:{names})\.?\s*)?" for names in _UNITS.values())
)


def _total(text: pl.Expr, pattern: str, sizes: list[int]) -> pl.Expr:
    groups = text.str.extract_groups(pattern).struct
    parts = [
        size * groups[place].str.replace(",", ".", literal=True).cast(pl.Float64)
        for place, size in enumerate(sizes)
    ]
    return pl.when(pl.coalesce(parts).is_not_null()).then(pl.sum_horizontal(parts))


def milliseconds(text: pl.Expr) -> pl.Expr:
    """Of `1:30:00`, `2:58.5`, `90 s` or `1h 30m`. A bare number has no unit, and gives null."""
    plain = text.str.strip_chars().str.to_lowercase()
    length = pl.coalesce(
        _total(plain, _COLONS, [DAY, HOUR, MINUTE, SECOND]), _total(plain, _IN_UNITS, list(_UNITS))
    )
    return pl.when(plain.str.starts_with("-")).then(-length).otherwise(length).round()


class Period(NamedTuple):
    moves: int  # 0 for the rest of the game
    time_ms: int
    increment_ms: int


_UNIT = "|".join(_UNITS[size] for size in (DAY, HOUR, SECOND, MINUTE))
_TIME = rf"(?:(?:[0-9]{{1,7}}(?:\.[0-9]{{1,3}})?)(?:{_UNIT})?)"
_PERIOD = re.compile(rf"(?:([1-9][0-9]{{0,3}})/)?({_TIME})(?:\+({_TIME}))?")
_EACH_MOVE = r"(?:/|per|a|each)move"
# From other notations to PGN's, in order. Spaces have been taken out.
_RESPELLINGS = (
    (rf"^({_TIME}){_EACH_MOVE}$", r"1/\1"),
    (rf"(?:inc(?:rement)?)?(?:{_EACH_MOVE})?(?:inc(?:rement)?)?(?:(?:starting)?frommove1)?$", ""),
    (rf"({_TIME})(?:/|for(?:thefirst)?)([0-9]+)moves", r"\2/\1"),
    (r"moves(?:/|in)", "/"),
    (r"(?:/|for(?:the)?)(?:rest(?:ofthegame)?|end|game|all)", ""),
    (r"^([0-9]+):([0-5][0-9]):00(?=\+|$)", lambda time: f"{60 * int(time[1]) + int(time[2])}m"),
    (r"^([0-9]+):([0-5][0-9])(?=\+|$)", lambda time: f"{60 * int(time[1]) + int(time[2])}s"),
    (r"^([0-9.]+)\|", r"\1m+"),  # chess.com
    (r"^([0-9]+/[0-9]+)(?=[,;]?(?:sd|g)/)", r"\1m"),  # US Chess counts in minutes
    (r"(?:sd|g|game)/?([0-9]+)(?![0-9hms])", r"\1m"),
    (rf"[,;]?inc/?(?=[0-9])|[,;]\+|[,;+]?{DELAY}", "+"),
    (r"[,;]|then|followedby", ":"),
    (rf"^([0-9]+/{_TIME})\+({_TIME})\+({_TIME})$", r"\1+\3:\2+\3"),  # 40/90m+30m+30s
    (r"^([0-9]+/[^+:]+)\+([0-9]+m[a-z]*)$", r"\1:\2"),
)


def _length(text: str | None, unit: int) -> int:
    number, name = re.split(r"(?<=[0-9])(?![0-9.])", text or "0")
    size = next((size for size, names in _UNITS.items() if re.fullmatch(names, name)), unit)
    return round(size * float(number))


@lru_cache(maxsize=2**12)
def periods(control: str, unit: int = SECOND) -> tuple[Period, ...]:
    """Those of `40/5400+30:1800+30`, `90 min + 30 sec` or `G/90`. None if it cannot be read.

    `unit` is that of a period's time where none is written. PGN counts in seconds.
    """
    text = re.sub(r"\s", "", control[:200].lower())
    for written, meant in () if re.fullmatch(r"[0-9+.]*", text) else _RESPELLINGS:
        text = re.sub(written, meant, text)
    found = []
    for part in text.split(":", MOST_PERIODS):
        if not (match := _PERIOD.fullmatch(part)):
            return ()
        found.append(Period(int(match[1] or 0), _length(match[2], unit), _length(match[3], SECOND)))
    return tuple(found) if all(period.moves for period in found[:-1]) else ()


def speed(control: tuple[Period, ...]) -> str | None:
    """The class of a time control. Its last period repeats."""
    if not control:
        return None
    total = played = 0
    for period in (*control, *control[-1:] * USUAL_MOVES):
        moves = min(period.moves or USUAL_MOVES, USUAL_MOVES - played)
        total += period.time_ms + moves * period.increment_ms if moves else 0
        played += moves
    return next((name for name, most in SPEEDS.items() if total < most), SLOWEST)
