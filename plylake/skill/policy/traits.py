"""A move's options, and the traits by which the policy tells them apart.

With rules, the options are the legal moves. `names.py` has those of games with none.
Moves are a frame of whole games, each from its first ply on and in order.

Stored policies have a weight for each trait, so a change here needs a new `REVISION`, beside which
the earlier ones go on working.
"""

from collections.abc import Sequence
from functools import cache
from inspect import unwrap
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from plylake.rules.engine import Context, Options
from plylake.rules.interface import Game, patterns, view_key
from plylake.rules.kernel_engine import engine_of
from plylake.rules.record_replay import replay_stored
from plylake.rules.registry import spec_of
from plylake.skill.policy.logit import NO_TRAIT, Choices
from plylake.support.chance import mix
from plylake.support.jit import kernel

REVISION = 1

NOTHING = -1  # in place of a move before the game began, or of one whose name is not known
LAGS = 2  # earlier moves that a move is compared with
OPENING_MOVES = 15  # a seat's. Later positions hardly ever come again, and would only fill slots
OPENING_COPIES = 4  # of a position's trait, which must outweigh the many that it shares with others
MOVES_PER_PHASE = 3


def crossed(*parts: ArrayLike) -> np.ndarray:
    """One number for each combination of values."""
    total = np.zeros(1, np.int64)
    for part in parts:
        total = total * 1_000_003 + np.asarray(part, np.int64)
    return total


def scrambled(values: np.ndarray) -> np.ndarray:
    return np.asarray(unwrap(mix)(values.astype(np.uint64)))


@kernel
def _to_slots(values: np.ndarray, offsets: np.ndarray, size: int, slots: np.ndarray) -> None:
    """A trait that all of a move's options share says nothing of the choice."""
    for move in range(len(offsets) - 1):
        first, beyond = offsets[move], offsets[move + 1]
        for trait in range(values.shape[1]):
            differs = False
            for option in range(first, beyond):
                differs |= values[option, trait] != values[first, trait]
            for option in range(first, beyond):
                slot = mix(np.uint64(values[option, trait])) & np.uint64(size - 1)
                slots[option, trait] = slot if differs else np.uint64(NO_TRAIT)


@kernel
def _keys(states: np.ndarray, keys: np.ndarray) -> None:
    for row, state in enumerate(states):
        keys[row] = view_key(state, state.actor)


@kernel
def _patterns(states: np.ndarray, indices: np.ndarray) -> int:
    most = 0
    for row, state in enumerate(states):
        most = max(most, patterns(state, indices[row]))
    return most


@cache
def _upright(game: Game) -> np.ndarray:
    """[pattern] One number for it and its mirror image."""
    assert game.patterns
    twins = game.patterns.twins()
    return np.asarray(np.minimum(np.arange(len(twins), dtype=twins.dtype), twins))


def _places(moves: pl.DataFrame) -> np.ndarray:
    return moves.select(pl.int_range(pl.len()).over("game_id")).to_series().to_numpy()


def _context(
    places: np.ndarray, move_nos: np.ndarray, played: np.ndarray, wanted: np.ndarray
) -> Context:
    lags = np.arange(1, LAGS + 1)
    before = played[(wanted.nonzero()[0][:, None] - lags).clip(0)]
    earlier = np.where(places[wanted, None] >= lags, before, NOTHING)
    return Context(move_nos[wanted].astype(np.int64), earlier)


def context_of(moves: pl.DataFrame, played: np.ndarray, wanted: np.ndarray) -> Context:
    return _context(_places(moves), moves["move_no"].to_numpy(), played, wanted)


def by_context(context: Context, keys: np.ndarray) -> list[np.ndarray]:
    """[move] each. Crossed with an option's number, they are its traits in any game."""
    move_no, (last, own_last) = context.move_no, context.earlier.T[:2]
    opening = np.where(move_no <= OPENING_MOVES, keys, 0)
    return [crossed(0 * move_no), move_no, last, crossed(last, own_last), opening]


def slots_by(contexts: Sequence[np.ndarray]) -> np.ndarray:
    """[move, context] Slots follow on from these, so that a move's options lie side by side."""
    kinds = np.arange(1, len(contexts) + 1)
    return scrambled(crossed(np.column_stack(contexts), kinds)).astype(np.uint32)


class Describer(Protocol):
    def choices(self, moves: pl.DataFrame, size: int) -> tuple[np.ndarray, Choices]:
        """The rows of the `wanted` moves that were a choice, and those choices in `size` slots."""


class Replayed(NamedTuple):
    """Each has an entry for every move of some games."""

    positions: np.ndarray
    plies: np.ndarray
    actions: np.ndarray
    move_nos: np.ndarray
    wanted: np.ndarray


class LegalMoves:
    def __init__(self, game: Game) -> None:
        self._game, self._engine = game, engine_of(game)

    def _position_keys(self, states: np.ndarray) -> np.ndarray:
        if self._game.adapter:
            return self._game.adapter.keys(states)
        _keys(states, keys := np.empty(len(states), np.int64))
        return keys

    def _measured(self, states: np.ndarray, options: Options, context: Context) -> np.ndarray:
        """[option, trait] What the game's own code says of each option."""
        if own := spec_of(self._game.name).traits:
            return own(states, options, context)
        if self._game.adapter:  # which is too slow to try every option of millions of moves
            return np.empty((len(options.actions), 0), np.int64)
        phase = (context.move_no // MOVES_PER_PHASE)[options.position]
        facts = self._engine.measure(states[options.position], options.actions).values()
        return np.column_stack([crossed(each, phase) for each in (phase, *facts)])

    def _by_patterns(self, states: np.ndarray, options: Options, context: Context) -> np.ndarray:
        """[option, trait] None changes when the board is turned, as squares' numbers would."""
        assert self._game.patterns
        after = self._engine.play(states[options.position], options.actions)
        active = np.zeros((len(after), self._game.patterns.active), np.uint32)
        count = _patterns(after, active)
        shapes = _upright(self._game)[active[:, :count]].astype(np.int64)
        is_opening = (context.move_no <= OPENING_MOVES)[options.position]
        keys = np.zeros(len(after), np.int64)
        keys[is_opening] = scrambled(shapes[is_opening]).sum(axis=1).astype(np.int64)
        return np.column_stack([shapes, *(keys + copy for copy in range(OPENING_COPIES))])

    def choices(self, moves: pl.DataFrame, size: int) -> tuple[np.ndarray, Choices]:
        columns = (moves[name].to_numpy() for name in ("action", "move_no", "wanted"))
        return self.among(
            Replayed(replay_stored(self._game, moves), _places(moves), *columns), size
        )

    def among(self, moves: Replayed, size: int) -> tuple[np.ndarray, Choices]:
        positions, plies, actions, move_nos, wanted = moves
        states, wanted = positions[wanted], wanted.copy()
        options = self._engine.options(states)
        if not (is_choice := options.counts > 1).all():
            wanted[wanted] = is_choice
            states, options = states[is_choice], options.of(np.flatnonzero(is_choice))[0]
        context = _context(plies, move_nos, actions, wanted)

        measured = self._measured(states, options, context)
        values = [crossed(measured, np.arange(measured.shape[1])) | 1 << 62]
        if self._game.patterns:
            values.append(self._by_patterns(states, options, context))
        slots = np.empty((len(options.actions), sum(x.shape[1] for x in values)), np.uint32)
        _to_slots(np.hstack(values), options.offsets, size, slots)
        if not self._game.patterns:
            contexts = by_context(context, self._position_keys(states))
            starts = slots_by([*contexts, contexts[-1]])[options.position]
            own = scrambled(options.actions).astype(np.uint32)[:, None]
            slots = np.hstack([slots, (starts + own) & np.uint32(size - 1)])
        # A record may hold an action that was not offered, such as a double.
        is_played = options.actions == actions[wanted][options.position]
        if not (is_offered := options.total(is_played) > 0).all():
            wanted[wanted] = is_offered
            return self.among(moves._replace(wanted=wanted), size)
        played = options.first(is_played) - options.offsets[:-1]
        return np.flatnonzero(wanted), Choices(slots, options.offsets, played)
