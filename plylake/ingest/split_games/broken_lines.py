"""Which games a line may belong to that could not be split into fields."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

import polars as pl

from plylake.ingest.file_reader import FileReader
from plylake.ingest.mapping.rows import Rows, Scope
from plylake.ingest.mapping.values import identity
from plylake.ingest.readers.base import POSITION
from plylake.ingest.readers.table import TOTAL
from plylake.ingest.split_games.spool import ID
from plylake.ingest.text import Line, lines
from plylake.support.errors import PlylakeError

MOST_SALVAGED = 100_000  # lines of a file. The rest are put down to the games around them

_JSON = re.compile(r'"([^"\\]+)"\s*:\s*(?=("(?:[^"\\]|\\.)*"|\{[^{}]*\}|[-\w.]+(?=\s*[,}])))')
_REMARK = re.compile(r"\s*(#|//|\(\d+ rows?\b)")  # the last as a database ends an export
_XLOG = re.compile(r"(?:^|[:\t ])(\w+)=([^:\t]*)(?=[:\t])")


class _Guess(NamedTuple):
    position: int
    fields: dict[str, str]
    kind: str  # `sure`, `likely` if such a game is there, or `begun` if the id may be cut short


def _by_places(line: Line, names: list[str], separator: str) -> Iterator[_Guess]:
    cells = [cell.strip().strip('"') for cell in line.text.split(separator)]
    if not line.ended and len(cells) < len(names):
        yield _Guess(line.number, dict(zip(names, cells[:-1], strict=False)), "sure")
        yield _Guess(line.number, dict(zip(names, cells, strict=False)), "begun")
    elif 1 < len(cells) < 2 * len(names) - 1:  # more are two rows that have run together
        yield _Guess(line.number, {names[0]: cells[0]}, "sure")
        for way in (1, -1):
            yield _Guess(line.number, dict(zip(names[::way], cells[::way], strict=False)), "likely")


def _by_keys(line: Line) -> Iterator[_Guess]:
    values = defaultdict(list)
    for key, text in _JSON.findall(line.text) or _XLOG.findall(line.text):
        with suppress(ValueError):
            values[key].append(json.loads(text) if text.startswith('"') else text)
    for texts in zip_longest(*values.values()):
        yield _Guess(line.number, dict(zip(values, texts, strict=True)), "sure")


def _ids(guesses: list[_Guess], names: list[str], scope: Scope) -> list[str | None]:
    parts = scope.conventions.mapping.id or []
    columns = {
        x: pl.Series([y.fields.get(x) or None for y in guesses], dtype=pl.String) for x in names
    }
    frame = pl.DataFrame({POSITION: [each.position for each in guesses], **columns})
    try:
        rows = Rows.of(scope, frame)
        is_whole = pl.all_horizontal(pl.lit(identity(rows, [x], "id").is_not_null()) for x in parts)
        return pl.select(pl.when(is_whole).then(identity(rows, parts, "id"))).to_series().to_list()
    except PlylakeError:  # what is left of the line does not suit the mapping
        return [None] * len(guesses)


def _around(positions: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    """The games of the rows on either side, and those that were under way."""
    positions, seen = positions.sort(POSITION), seen.sort(POSITION)
    before = positions.join_asof(seen, on=POSITION, strategy="backward")
    after = positions.join_asof(seen, on=POSITION, strategy="forward")
    spans = seen.group_by(ID).agg(first=pl.min(POSITION), last=pl.max(POSITION)).sort("first")
    within = spans.join_asof(positions, left_on="first", right_on=POSITION, strategy="forward")
    within = within.filter(pl.col(POSITION) < pl.col("last")).select(before.columns)
    return pl.concat([before, after, within]).drop_nulls(ID)


def games_of_broken_lines(
    rejects: pl.DataFrame, seen: pl.DataFrame, reader: FileReader
) -> pl.DataFrame:
    """POSITION and ID, which `seen` has for the rows of the file that were read."""
    first, scope = reader.first, reader.scope()
    assert first
    positions = rejects.filter(pl.col("reason") != TOTAL)["position"].unique().sort()
    blind: dict[int, str] = dict.fromkeys(positions, "")  # with how the id begins
    wanted, guesses = set(positions.head(MOST_SALVAGED)), list[_Guess]()
    names = [name for name in first.rows.columns if name != POSITION]
    for line in lines(scope.file, scope.conventions.mapping.encoding) if first.on_lines else ():
        if line.number in wanted and _REMARK.match(line.text):
            del blind[line.number]
        elif line.number in wanted:
            guesses += (
                _by_places(line, names, first.separator) if first.separator else _by_keys(line)
            )
    known, found = set(seen[ID]), defaultdict[int, dict[str, set[str]]](lambda: defaultdict(set))
    for guess, game in zip(guesses, _ids(guesses, names, scope) if guesses else (), strict=True):
        if game is not None and (guess.kind != "likely" or game in known):
            found[guess.position][guess.kind].add(game)
    named = []
    for position, games in found.items():
        if chosen := games["sure"] or games["likely"]:
            named += [(position, game) for game in sorted(chosen)]
            del blind[position]
        else:
            blind[position] = min(games["begun"])
    kinds = {POSITION: pl.Int64(), ID: pl.String()}
    rest = pl.DataFrame(
        list(blind.items()), {POSITION: pl.Int64(), "begun": pl.String()}, orient="row"
    )
    near = _around(rest, seen).filter(pl.col(ID).str.starts_with(pl.col("begun"))).drop("begun")
    both = pl.concat([pl.DataFrame(named, kinds, orient="row"), near])
    return both.sort(POSITION, ID).unique(ID, keep="first", maintain_order=True)
