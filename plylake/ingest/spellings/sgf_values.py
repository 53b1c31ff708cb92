"""Ranks, results, dates, clocks and passes as SGF files have them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from functools import lru_cache

# The European Go Federation's scale.
FIRST_DAN, RANK = 2100, 100
FIRST_PRO, PRO_RANK = 2700, 30

_DIGITS = str.maketrans("一二三四五六七八九初초", "12345678911")
_RANK = re.compile(
    r"(?<![0-9.])([0-9]{1,2}(?:\.[0-9]+)?)(?:st|nd|rd|th)?[ -]?"
    r"(?:(?P<kyu>(?:k|kyu|kyū)(?![a-z])|[级級급])|(?:d|dan|dp|p|pro)(?![a-z])|[段단])"
)
_PRO = re.compile(r"[0-9] ?d?p|^p ?[0-9]|\bpro(?:fessional)?\b|职业|職業|プロ|프로")
_RATING = re.compile(r"\(?([0-9]{1,5}(?:\.[0-9]+)?)[?*)]?")
_WIN = re.compile(
    r"(?:(b|black|w|white) ?(?:\+ ?([0-9]{1,6}(?:[.,][0-9]+)?$)?|$|wins?\b|won\b)"
    r"|([黑黒흑白백])[^负負패黑黒흑白백]*[胜勝승])"
)
_DRAWS = ("0", "jigo", "和棋", "持碁", "ジゴ", "무승부")
_DATE = re.compile(
    r"(?<![0-9])([12][0-9]{3})"
    r"(?:([01][0-9])([0-3][0-9])|[-/.年년] ?([0-9]{1,2})(?:[-/.月월] ?([0-9]{1,2}))?)?(?![0-9])"
)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _in_digits(text: str) -> str:
    """十 is ten, 十八 eighteen and 二十 twenty."""
    text = text.translate(_DIGITS)
    return re.sub("([1-9]?)十([1-9]?)", lambda ten: (ten[1] or "1") + (ten[2] or "0"), text)


@lru_cache(maxsize=2**10)
def rating(written: str) -> float | None:
    """A rank as a rating. A plain number is one already, but for 0."""
    text = _in_digits(_folded(written))
    if not (rank := _RANK.search(text)):
        return (float(number[1]) or None) if (number := _RATING.fullmatch(text)) else None
    steps = float(rank[1])
    if rank["kyu"]:
        return FIRST_DAN - RANK * steps
    if _PRO.search(text):
        return FIRST_PRO + PRO_RANK * (steps - 1)
    return FIRST_DAN + RANK * (steps - 1)


@lru_cache(maxsize=2**10)
def result(written: str) -> tuple[str | None, float | None]:
    """The winner and Black's margin. Other text stays, for the spellings that all formats share."""
    if not (win := _WIN.match(text := _folded(written))):
        return ("draw", 0.0) if text in _DRAWS else (written or None, None)
    winner, sign = ("black", 1) if (win[1] or win[3])[0] in "b黑黒흑" else ("white", -1)
    return winner, sign * float(win[2].replace(",", ".")) if win[2] else None


@lru_cache(maxsize=2**10)
def first_day(written: str) -> tuple[str | None, str | None]:
    """Of a list of dates or a partial one, and whether the `day`, `month` or `year` is known."""
    if found := _DATE.search(_folded(written)):
        parts = [int(each) for each in found.groups() if each]
        for known in range(len(parts), 0, -1):  # 00 stands for a part that is not known
            with suppress(ValueError):
                day = date(*[*parts[:known], 1, 1][:3])
                return day.isoformat(), ("year", "month", "day")[known - 1]
    return None, None


def milliseconds(seconds: str) -> int | None:
    is_number = re.fullmatch(r"[-+]?[0-9]{1,9}(?:\.[0-9]*)?", seconds)
    return round(1000 * float(seconds)) if is_number else None


def passes(game_number: str, size: str | None) -> tuple[str, ...]:
    """The moves that mean a pass. In game 1, `tt` does if it lies off the board."""
    is_small = all(int(side) <= 19 for side in re.findall("[0-9]{1,3}", size or ""))
    return ("", "tt") if game_number == "1" and is_small else ("",)
