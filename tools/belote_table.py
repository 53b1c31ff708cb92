"""Self-play for Belote's two networks, by approximate policy iteration.

At each of a network's choices, its likeliest few actions are all played out in the very same deal.
Each seat goes on seeing only its own cards. The network then learns the differences between those
results, from which the luck of the deal has mostly cancelled.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plylake.games.belote.agents.bidders import usual_call
from plylake.games.belote.agents.networks import Sight
from plylake.games.belote.agents.players import any_card, usual_card
from plylake.games.belote.auction import is_taking
from plylake.games.belote.cards import (
    lowest,
    named,
    playable,
    ranked,
)
from plylake.games.belote.search.beliefs import unseen_by_mover
from plylake.games.belote.state import BIDDING
from plylake.rules.interface import NO_ACTION, OVER, State, play
from plylake.support.chance import uniform
from plylake.support.jit import helper, kernel
from plylake.support.parallel import slices

Outputs = Callable[[np.ndarray], np.ndarray]

LEARNT = -2  # a seat's style. Any other is a rule bidder's margin, or plays by the rules of thumb
LAPSES = 0.05  # of the cards that are played by rules
ROWS_PER_PASS = 1024  # so that the views stay in the processor's cache


class Examples(NamedTuple):
    views: np.ndarray
    slots: np.ndarray  # [position, trial] an output
    gains: np.ndarray  # [position, trial] in the sight's unit, or NaN for an illegal one


@helper
def _without_network(state: State, style: int, stream: np.ndarray) -> int:
    if state.phase == BIDDING:
        return NO_ACTION if style == LEARNT else usual_call(state, style)
    choices = playable(state)
    if not choices & (choices - 1):
        card = lowest(choices)
    elif style == LEARNT:
        return NO_ACTION
    elif uniform(stream) < LAPSES:
        card = any_card(state, stream)
    else:
        unseen = ranked(unseen_by_mover(state), state.trump)
        card = usual_card(state, unseen, is_taking(state, state.actor))
    return lowest(named(1 << card, state.trump))


@kernel
def _move_on(
    states: np.ndarray, styles: np.ndarray, rows: np.ndarray, given: np.ndarray, stream: np.ndarray
) -> int:
    """Play until a network must choose, or the phase ends. The rows that go on come first."""
    count = 0
    for index, row in enumerate(rows):
        state, action = states[row], given[index]
        phase = state.phase
        while True:
            if action != NO_ACTION:
                play(state, action)
            if state.actor == OVER or state.phase != phase:
                break
            action = _without_network(state, styles[row, state.actor], stream)
            if action == NO_ACTION:
                rows[count], count = row, count + 1
                break
    return count


@kernel
def _draw_best(
    outputs: np.ndarray, actions: np.ndarray, noise: float, stream: np.ndarray, slots: np.ndarray
) -> None:
    """Fill the slots that are still -1 with the legal ones, in order of output and Gumbel noise."""
    for row, own in enumerate(outputs):
        for slot in range(len(own)):
            if actions[row, slot] == NO_ACTION:
                own[slot] = -np.inf
            elif noise:
                own[slot] -= noise * np.log(-np.log(uniform(stream)))
        for trial in range(slots.shape[1]):
            if slots[row, trial] < 0:
                best = 0
                for slot in range(len(own)):
                    best = slot if own[slot] > own[best] else best
                slots[row, trial] = best if own[best] > -np.inf else -1
            if slots[row, trial] >= 0:
                own[slots[row, trial]] = -np.inf


@dataclass(frozen=True)
class Table:
    """It plays one phase of many deals at once."""

    sight: Sight
    network: Outputs
    rng: np.random.Generator
    temperature: float = 0  # of its own choices, in points

    def _stream(self) -> np.ndarray:
        return self.rng.integers(2**63, size=1, dtype=np.uint64)

    def _drawn(
        self, outputs: np.ndarray, actions: np.ndarray, points: float, slots: np.ndarray
    ) -> None:
        _draw_best(outputs.copy(), actions, points / self.sight.unit, self._stream(), slots)

    def finish(
        self,
        states: np.ndarray,
        styles: np.ndarray,
        first: np.ndarray | None = None,
        note: Callable[..., None] | None = None,
    ) -> np.ndarray:
        """Play to the end of the phase, in place, beginning with those actions."""
        rows = np.arange(len(states))
        given = np.full(len(rows), NO_ACTION, np.int8) if first is None else first
        while len(rows := rows[: _move_on(states, styles, rows, given, self._stream())]):
            given = np.empty(len(rows), np.int8)
            for part in slices(len(rows), ROWS_PER_PASS):
                views, actions = self.sight.of(states, rows[part])
                outputs, slots = self.network(views), np.full((len(views), 1), -1)
                self._drawn(outputs, actions, self.temperature, slots)
                given[part] = np.take_along_axis(actions, slots, 1)[:, 0]
                if note:
                    note(rows[part].copy(), views, actions, outputs, slots)
        return states

    def examples(
        self,
        states: np.ndarray,
        styles: np.ndarray,
        trials: int,
        spread: float,
        gains_of: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    ) -> Examples:
        """`gains_of` gets the ends, their deals and the seats. The deals' own ends come first."""
        met = []

        def note(
            rows: np.ndarray,
            views: np.ndarray,
            actions: np.ndarray,
            outputs: np.ndarray,
            chosen: np.ndarray,
        ) -> None:
            slots = np.pad(chosen, ((0, 0), (0, trials - 1)), constant_values=-1)
            self._drawn(outputs, actions, spread, slots)
            met.append(
                (rows, states.take(rows), views, slots, np.take_along_axis(actions, slots, 1))
            )

        self.finish(states, styles, note=note)
        deals, before, views, slots, actions = map(_joined, zip(*met, strict=True))
        at, trial = np.nonzero(slots[:, 1:] >= 0)
        others = self.finish(before.take(at), styles[deals[at]], actions[at, trial + 1])
        owners = np.concatenate([np.arange(len(deals)), at])
        found = gains_of(
            _joined([states.take(deals), others]), deals[owners], before["actor"][owners]
        )
        gains = np.full(slots.shape, np.nan, np.float32)
        gains[:, 0], gains[at, trial + 1] = found[: len(deals)], found[len(deals) :]
        return Examples(views, slots.clip(0), gains / self.sight.unit)


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As bytes, like `take`. Records would otherwise be copied field by field."""
    kind = parts[0].dtype
    return np.concatenate([x.view(f"V{kind.itemsize}") for x in parts]).view(kind)
