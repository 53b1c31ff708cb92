"""Spellings of names: those that mean one player, and those that were probably meant."""

import difflib
import unicodedata
from collections.abc import Iterable

# These write real names, each in its own way. Elsewhere `a-00` and `a00` are two accounts.
LETTERS_ONLY = ("wof",)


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
