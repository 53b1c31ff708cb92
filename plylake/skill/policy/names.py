"""The options in a game with no rules: the names of the moves that people have played.

A name of two parts, such as `d4`, is taken for a place on a board that belongs to whoever named it
last. In a game where that is untrue, the traits that come of it learn nothing.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from plylake.skill.policy.logit import Choices
from plylake.skill.policy.traits import (
    NOTHING,
    by_context,
    context_of,
    crossed,
    scrambled,
    slots_by,
)
from plylake.support.jit import kernel

FIRST_MOVES, STAGE, LAST_STAGE = 4, 12, 3  # in a seat's moves, but for the last
COORDINATES, FARTHEST = 4, 5  # of a name; a longer step counts as this one

# A place's surroundings are read as two shapes: the square around it, and all within two steps.
_AROUND = np.array([(x, y) for x, y in product(range(-2, 3), repeat=2) if abs(x) + abs(y) <= 2])
_SHAPES = np.array([np.abs(_AROUND).max(axis=1) <= 1, np.ones(len(_AROUND), bool)])
_TURNED = [_AROUND[:, ::way] * (x, y) for way, x, y in product((1, -1), repeat=3)]
# [neighbour, shape, turn] Its digit in a shape's code, which says whose it is: 0, 1 or 2.
_DIGITS = 3 ** np.array([(x[:, None] == _AROUND).all(axis=2).argmax(axis=1) for x in _TURNED]).T
_DIGITS = (_DIGITS[:, None] * _SHAPES.T[..., None]).astype(np.int32)


def plain_name(notation: pl.Expr) -> pl.Expr:
    return notation.str.strip_chars().str.to_lowercase()


@kernel
def _read_shapes(
    moves: np.ndarray,
    around: np.ndarray,
    digits: np.ndarray,
    owners: np.ndarray,
    codes: np.ndarray,
    shapes: np.ndarray,
) -> None:
    """`shapes` get [move, name] each one's least code of any turn, and the wider as it lies."""
    row = 0
    for played, side, is_first, is_wanted in moves:
        if is_first:
            codes[:], owners[:] = 0, NOTHING
        for name in range(len(around) * is_wanted):
            own = codes[side, name]
            square, wide = own[0, 0], own[1, 0]
            shapes[2, row, name] = wide
            for turn in range(1, own.shape[1]):
                square, wide = min(square, own[0, turn]), min(wide, own[1, turn])
            shapes[0, row, name], shapes[1, row, name] = square, wide
        row += is_wanted
        if played == NOTHING:
            continue
        before, owners[played] = owners[played], side
        for viewer in range(2):
            change = 1 + (side ^ viewer) - (0 if before == NOTHING else 1 + (before ^ viewer))
            for neighbour, name in enumerate(around[played]):
                for shape in range(2 * (name != NOTHING)):
                    for turn, digit in enumerate(digits[neighbour, shape]):
                        codes[viewer, name, shape, turn] += change * digit


class NamedMoves:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)
        parts = [re.findall(r"[0-9]{1,9}|[^0-9]", name)[:COORDINATES] for name in names]
        self._is_place = np.array([len(each) == 2 for each in parts])
        self._places = np.zeros((len(names), COORDINATES), np.int64)
        for place, own in zip(self._places, parts, strict=True):
            place[: len(own)] = [int(x) if x.isascii() and x.isdigit() else ord(x) for x in own]

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray]:
        """[earlier name, name] A number for the step between them, and its length.

        The last row is for `NOTHING`.
        """
        earlier = np.vstack([self._places, [-FARTHEST] * COORDINATES])
        steps = np.abs(earlier[:, None] - self._places).clip(max=FARTHEST)
        kinds = steps @ (FARTHEST + 1) ** np.arange(COORDINATES)
        return kinds.astype(np.uint32), steps.sum(axis=2).clip(max=FARTHEST - 1).astype(np.uint32)

    @cached_property
    def _around(self) -> np.ndarray:
        """[name, neighbour]"""
        places = self._places[:, :2]
        is_there = (places[:, None, None] + _AROUND[:, None] == places).all(axis=3)
        is_there &= self._is_place[:, None, None] & self._is_place
        return np.where(is_there.any(axis=2), is_there.argmax(axis=2), NOTHING)

    @cached_property
    def _edges(self) -> np.ndarray:
        """[name, nearer and farther] The steps to the board's edges."""
        places = self._places[:, :2]
        board = places[self._is_place] if self._is_place.any() else places
        steps = np.minimum(places - board.min(axis=0), board.max(axis=0) - places)
        steps = np.where(self._is_place[:, None], steps.clip(max=FARTHEST - 1), FARTHEST)
        return np.sort(steps).astype(np.uint32)

    def _numbers(self, moves: pl.DataFrame) -> np.ndarray:
        """A game whose moves are mostly unknown is of another kind, or in another notation."""
        if "notation" not in moves:
            return np.full(len(moves), NOTHING)
        numbers = range(len(self._names))
        own = plain_name(pl.col("notation")).replace_strict(self._names, numbers, default=None)
        is_familiar = 2 * own.count().over("game_id") >= pl.col("notation").count().over("game_id")
        known = pl.when(is_familiar).then(own).cast(pl.Int64).fill_null(NOTHING)
        return moves.select(known).to_series().to_numpy()

    def _shapes(self, moves: pl.DataFrame, played: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        sides, is_first = moves["seat"].fill_null(0) % 2, moves["game_id"].is_first_distinct()
        rows = np.column_stack([played, sides, is_first, wanted]).astype(np.int64)
        codes = np.zeros((2, len(self._names), *_DIGITS.shape[1:]), np.int32)
        shapes = np.empty((3, wanted.sum(), len(self._names)), np.uint32)
        _read_shapes(rows, self._around, _DIGITS, np.empty(len(self._names), int), codes, shapes)
        return shapes

    def choices(self, moves: pl.DataFrame, size: int) -> tuple[np.ndarray, Choices]:
        played = self._numbers(moves)
        wanted = moves["wanted"].to_numpy() & (played != NOTHING)
        # With no rules, the moves so far stand for the position.
        marks = moves.select("game_id", mark=pl.Series(scrambled(played + 2) >> 24))
        so_far = marks.select(pl.col("mark").cum_sum().over("game_id") - pl.col("mark")).to_series()
        context = context_of(moves, played, wanted)
        contexts = by_context(context, so_far.to_numpy()[wanted].astype(np.int64) + 1)

        (kinds, lengths), (nearer, farther) = self._steps, self._edges.T
        name, (last, own_last) = np.arange(len(self._names), dtype=np.uint32), context.earlier.T
        phase, stage = context.move_no // 2, np.minimum(context.move_no // STAGE, LAST_STAGE)
        seat, always = moves["seat"].to_numpy()[wanted], contexts[0]
        last_step = np.where(last == NOTHING, 0, kinds[own_last, last])
        square, wide, unturned = self._shapes(moves, played, wanted) * np.uint32(7919)
        traits = [
            *((each, name) for each in contexts),
            (crossed(seat, np.minimum(context.move_no, FIRST_MOVES), stage), name),
            (phase, kinds[last]),
            (phase, kinds[own_last]),
            (last_step, kinds[last] * 7919 + kinds[own_last]),
            (stage, square),
            (always, square + lengths[last]),
            (always, square + nearer),
            (always, wide),
            (always, wide + nearer + (FARTHEST + 1) * farther),
            (seat, unturned),
        ]
        starts = slots_by([where for where, _ in traits])
        slots = np.empty((len(starts), len(name), len(traits)), np.uint32)
        for place, (_, own) in enumerate(traits):
            slots[..., place] = (starts[:, place, None] + own) & np.uint32(size - 1)
        offsets = np.arange(len(starts) + 1) * len(name)
        choices = Choices(slots.reshape(-1, len(traits)), offsets, played[wanted])
        return np.flatnonzero(wanted), choices
