"""Keeping erased names out of free text. The lake has only their hashes, so phrases are hashed."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import polars as pl

from plylake.rules.records import MODE
from plylake.support.names import straightened
from plylake.warehouse import ids

ERASED = "[erased]"
SEAL = "\ufffc"  # begins a text that is known only by its hashes
SEALED = ("name_id", "spelling_id", "shape")  # what a name's seal holds
AS_A_SEAL = SEAL + pl.concat_str(*SEALED, separator=" ")
SIDES, WINNERS = ("team", "label"), ("winner", "winning_seat")  # fields that are to match
COLOURS = ("white", "black", "w", "b", "red", "yellow", "blue")
MOST_WORDS, MOST_SIGNS = 8, 3  # in a name, and on either side of it
# These describe play, so a player called Blitz or Najdorf is not meant.
PLAIN_TAGS = ("url", "speed", "time_control", "eco", "opening", "date_precision")
IDS = ("source_game_id", "match_id")  # in which a number counts games, and is not a player's
EXCERPT = 30  # characters, at which a quotation may have been cut within a name

_WORD = re.compile(r"[^\W_]+")


def _is_plain(column: str) -> bool:
    return column.rpartition(".")[2] in PLAIN_TAGS


def _is_a_count(text: str, start: int, stop: int) -> bool:
    """Whether the stretch is a number, and all that one column gave to an id."""
    return text[start:stop].isdigit() and text[start - 1 : start] in "|" and text[stop:][:1] in "|~"


def _phrases(text: str) -> Iterator[tuple[int, int, str]]:
    """Each stretch of the text that could be a name, in each way that the name could be spelt."""
    words = list(_WORD.finditer(text))
    for number, first in enumerate(words):
        before = text[words[number - 1].end() if number else 0 : first.start()]
        lefts = range(min(MOST_SIGNS, len(before.rpartition(" ")[2])) + 1)
        for end in range(number, min(number + MOST_WORDS, len(words))):
            last = words[end]
            after = text[last.end() : words[end + 1].start() if end + 1 < len(words) else None]
            rights = range(min(MOST_SIGNS, len(after.partition(" ")[0])) + 1)
            for left, right in product(lefts, rights):
                start, stop = first.start() - left, last.end() + right
                yield start, stop, text[start:stop]
            for joint in " _-" if end > number else ():
                yield first.start(), last.end(), joint.join(x[0] for x in words[number : end + 1])


@dataclass(frozen=True)
class Redactor:
    secret: bytes = b""
    namespaces: Collection[str] = ()
    name_ids: frozenset[int] = frozenset()

    def _text(self, text: str, known: dict[str, bool], *, numbers: bool, column: str = "") -> str:
        plain, spans = unicodedata.normalize("NFC", text), []
        for start, stop, phrase in _phrases(plain):
            if phrase not in known:
                hashes = (
                    ids.player_id(self.secret, *each)
                    for each in product(self.namespaces, {phrase, straightened(phrase)})
                )
                may_be = numbers or len(phrase) > 2 + 3 * phrase.isdigit()
                known[phrase] = may_be and not self.name_ids.isdisjoint(hashes)
            if known[phrase] and not (column in IDS and _is_a_count(plain, start, stop)):
                spans.append((start, stop))
        # A player called Blitz is not meant by the mode `blitz`, as Ann is by `ann's room`.
        if column.rpartition(".")[2] == MODE and (0, len(plain)) in spans:
            return text
        kept, reached = [], 0
        for start, stop in sorted(spans):
            kept += [plain[reached:start], ERASED] if start >= reached else []
            reached = max(reached, stop)
        return "".join([*kept, plain[reached:]]) if spans else text

    def texts(self, texts: pl.Series, *, numbers: bool = False) -> pl.Series:
        """Without `numbers`, very short names stay, as the 7 does in `round 7`."""
        if not self.name_ids or texts.dtype != pl.String:
            return texts
        known: dict[str, bool] = {}
        distinct = texts.drop_nulls().unique()
        redacted = partial(self._text, known=known, numbers=numbers, column=texts.name)
        changed = {x: y for x in distinct if (y := redacted(x)) != x}
        return texts.replace(changed) if changed else texts

    @cached_property
    def _of_sides(self) -> "Redactor":
        """A player called Red is not meant by the red team."""
        words = product(self.namespaces, (*COLOURS, "draw"))
        plain = {ids.player_id(self.secret, *each) for each in words}
        return replace(self, name_ids=self.name_ids - plain)

    def seals(self, sides: Iterable[str]) -> dict[str, str]:
        """For those that have a name in them. A mark in its place could make two sides one."""
        known, within = dict[str, bool](), self._of_sides
        return {
            text: f"{SEAL}{ids.player_id(self.secret, SEAL, text)}"
            for text in (sides if within.name_ids else ())
            if not text.startswith(SEAL) and within._text(text, known, numbers=False) != text
        }

    def tags(self, tags: dict[str, str]) -> dict[str, str]:
        if not self.name_ids:
            return tags
        return {
            name: text if _is_plain(name) else self._text(text, {}, numbers=False, column=name)
            for name, text in tags.items()
        }

    def columns(self, rows: pl.DataFrame, *names: str) -> pl.DataFrame:
        wanted = (name for name in names if not _is_plain(name))
        return rows.with_columns(self.texts(rows[name]) for name in wanted if name in rows)

    def rejects(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.name_ids:
            return rows
        cut = rf'^((?:[^"]*"[^"]{{0,{EXCERPT - 1}}}")*[^"]*)"[^"]{{{EXCERPT},}}"'
        reasons = self.texts(rows["reason"].str.replace(cut, '$1"..."'), numbers=True)
        return self.columns(rows, "file").with_columns(reasons)
