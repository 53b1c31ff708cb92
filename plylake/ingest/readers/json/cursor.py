"""A place in a JSON document of any size, from which the json module reads a value at a time."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from plylake.ingest import limits
from plylake.ingest.files import DataFile
from plylake.ingest.readers.chunks import TOO_DEEP
from plylake.ingest.readers.json.values import Number, decoder, without_half_characters
from plylake.ingest.text import TOO_LONG, Truncated, excerpt, pieces

PLAIN_DECIMALS = 30

_SPACE = re.compile(r"[ \t\n]+")
_OPEN_STRING = r'"(?:[^"\\]++|\\.)*+'
_TO_A_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|{_OPEN_STRING}")++|[^"]')
_LAST_TOKEN = re.compile(rf"(?:{_OPEN_STRING}\\?|[-+.\w\\]*+)\s*")
_WITH_EXPONENT = re.compile(r"[-.0-9]{1,400}[eE][-+]?[0-9]{1,8}")


class Malformed(Exception):
    """The text stops being JSON. The argument says how."""


def _number(text: str) -> Number:
    """In the spelling that the ids of stored records were hashed from."""
    if not _WITH_EXPONENT.fullmatch(text):
        return Number("0" if text == "-0" else text)
    value = Decimal(text)
    is_small = "E-" in str(value) and -PLAIN_DECIMALS < value.adjusted() < 0
    return Number(f"{value:f}" if is_small else value)


_DECODER = decoder(_number, strict=True)


class Cursor:
    """Its methods raise Malformed or Truncated when they reach the fault."""

    def __init__(self, file: DataFile, encoding: str | None) -> None:
        self._name, self._pieces = file.name, pieces(file, encoding)
        self._text, self._at = "", 0
        self._has_all = self._is_cut = False

    def _read_on(self) -> None:
        """The longest record that is allowed is always in view."""
        if not self._has_all and len(self._text) - self._at <= limits.RECORD_BYTES:
            parts, size = [self._text[self._at :]], 0
            try:
                while size <= limits.RECORD_BYTES:
                    parts.append(next(self._pieces))
                    size += len(parts[-1])
            except (StopIteration, Truncated) as end:
                self._has_all, self._is_cut = True, isinstance(end, Truncated)
            self._text, self._at = "".join(parts), 0

    def _fault(self, cause: str, at: int) -> Exception:
        if not _LAST_TOKEN.fullmatch(self._text, at):
            return Malformed(f"{cause}, near {excerpt(self._text[at : at + 100])}")
        return Truncated(self._name) if self._has_all else Malformed(TOO_LONG)

    def ahead(self, size: int = 1) -> str:
        """The next characters after any white space, or none at the end."""
        self._read_on()
        while space := _SPACE.match(self._text, self._at):
            self._at = space.end()
            self._read_on()
        if self._is_cut and self._at == len(self._text):
            raise Truncated(self._name)
        return self._text[self._at : self._at + size]

    def _take(self, marks: str) -> str:
        if not (mark := self.ahead()) or mark not in marks:
            raise self._fault(f"expecting {' or '.join(marks)}", self._at)
        self._at += 1
        return mark

    def _pass_over(self) -> None:
        """A list or an object that is past a limit."""
        depth = 0
        while self.ahead() and (token := _TO_A_BRACKET.match(self._text, self._at)):
            self._at = token.end()
            if not (depth := depth + (token[0] in "[{") - (token[0] in "]}")):
                return
        raise self._fault("a string is not closed", self._at)

    def value(self) -> tuple[Any, int, str | None]:
        """The next one, its length, and the limit that it breaks, if any."""
        is_nested, start = self.ahead() in ("[", "{"), self._at
        try:
            value, self._at = _DECODER.raw_decode(self._text, start)
        except RecursionError:
            self._pass_over()
            return None, 0, TOO_DEEP
        except json.JSONDecodeError as error:
            if not is_nested or self._has_all or not _LAST_TOKEN.fullmatch(self._text, error.pos):
                raise self._fault(error.msg.lower().removesuffix(" at"), error.pos) from None
            self._pass_over()
            return None, 0, TOO_LONG
        text = self._text[start : self._at]
        if (whole := without_half_characters(text)) != text:
            value = _DECODER.decode(whole)
        return value, len(text), TOO_LONG if len(text) > limits.RECORD_BYTES else None

    def members(self) -> Iterator[str | None]:
        """Stops before each value of an object or a list, with its key. The caller reads it."""
        closing = "]" if self._take("[{") == "[" else "}"
        is_over = self.ahead() == closing and self._take(closing) == closing
        while not is_over:
            key = None
            if closing == "}":
                if self.ahead() != '"':
                    raise self._fault("expecting a key", self._at)
                key, _ = self.value()[0], self._take(":")
            yield key
            is_over = self._take("," + closing) == closing
