"""Spellings of names: those that mean one player, and those that were probably meant."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum

# These write real names, each in its own way. Elsewhere `a-00` and `a00` are two accounts.
LETTERS_ONLY = ("wof",)
# Nothing but its case is changed by `straightened`, `tidied` or, elsewhere, `normalise`.
PLAIN_NAME = r"^(?:[!-/:-~][!-~]*|[0-9][0-9A-Za-z_-]*)$"

_COUNTED = re.compile(r"(?i)(?:#|(?:p|u|id|player|user|account)[ _#-]?)?[0-9]+")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,.'\s])[0-9]{3}(?:\1[0-9]{3})*")
_WHOLE_NUMBER = re.compile(r"^(-?[0-9]+)\.0+$")
_PLAIN = re.compile(r"[A-Z]?[a-z_-]+[0-9]*")  # as most names are, which spares the other tests
_TOKEN = re.compile(r"[A-Za-z0-9_+/=-]+")
_HEXADECIMAL = re.compile(r"[0-9a-f-]{16,}|[0-9A-F-]{16,}")
_WORD = re.compile(r"(?=[A-Za-z][a-z]{2})(?:[AEIOUY]|[A-Z]?[a-z]*[aeiouy])[a-z]*")
_DIGITS_WITHIN = re.compile(r"(?:^|[A-Za-z])[0-9]+[A-Za-z]{1,2}(?:[0-9]|$)")
_CAPITAL_WITHIN = re.compile(r"[A-Za-z0-9][A-Z]")
_TYPOGRAPHY = dict.fromkeys((0xB4, 0x2BC, 0x2018, 0x2019), "'") | dict.fromkeys(
    range(0x2010, 0x2016), "-"
)
SHARE_IN_WORDS = 0.6  # of a name's letters, which few random ids reach
LONGEST_WHIM = 7  # letters, as in JoJo


class Shape(IntEnum):
    """How much a spelling looks like an id whose case counts."""

    COUNTED = 0  # 17, player17
    WORDS = 1  # ann, ANN, Ann Lee, DrNykterstein
    WHIMSICAL = 2  # JoJo, aBcD
    CODE = 3  # ab3xk9, 1A
    RANDOM = 4  # aB3xK9


def shape_of(name: str) -> Shape:
    if _COUNTED.fullmatch(straightened(name)):
        return Shape.COUNTED
    if _PLAIN.fullmatch(name) or not _TOKEN.fullmatch(name) or _HEXADECIMAL.fullmatch(name):
        return Shape.WORDS
    letters = sum(map(str.isalpha, name))
    if sum(map(len, _WORD.findall(name))) >= SHARE_IN_WORDS * letters:
        return Shape.WORDS
    if name.isupper() or not _CAPITAL_WITHIN.search(name):
        return Shape.CODE if _DIGITS_WITHIN.search(name) else Shape.WORDS
    return Shape.WHIMSICAL if letters == len(name) <= LONGEST_WHIM else Shape.RANDOM


def are_one_player(first: int, second: int, *, among_ids: bool) -> bool | None:
    """Of two spellings with these shapes that differ only in case. None if it cannot be told."""
    plainer, odder = sorted((first, second))
    if plainer == Shape.RANDOM or (among_ids and plainer == Shape.WHIMSICAL):
        return False
    return None if among_ids or plainer > Shape.WORDS or odder > Shape.WHIMSICAL else True


def straightened(name: str) -> str:
    """Without a word processor's apostrophes and hyphens, or a spreadsheet's thousands marks."""
    name = name if name.isascii() else name.translate(_TYPOGRAPHY)
    marked = name[:1].isdigit() and _THOUSANDS.fullmatch(name)
    return name.replace(marked[1], "") if marked else name


def tidied(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def mode_of(text: str | None) -> str | None:
    """One spelling for a mode: " Ranked " is `ranked`, and 2.0 is `2`. Empty text is no mode."""
    return _WHOLE_NUMBER.sub(r"\1", tidied(text or "").lower()) or None


def normalise(name: str, namespace: str) -> str:
    """One spelling for a player's name, so that sources can be joined on it."""
    if namespace not in LETTERS_ONLY:
        return " ".join(unicodedata.normalize("NFC", name).casefold().split())
    # Accents are U+0300 to U+036F. Other scripts' marks are part of their letters.
    kept = (
        character
        for character in unicodedata.normalize("NFKD", name).casefold()
        if unicodedata.category(character)[0] in "LMN" and not "\u0300" <= character <= "\u036f"
    )
    return "".join(kept) or name


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that suggests the most alike of `names`, or nothing if there are none."""
    lowered = {each.casefold()[:200]: each for each in names}
    found = difflib.get_close_matches(name.casefold()[:200], lowered, n=1, cutoff=0)
    return f" The nearest is {lowered[found[0]]!r}." if found else ""
