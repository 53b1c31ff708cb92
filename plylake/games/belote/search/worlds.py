"""Deals that fit all that the seat to move has seen, drawn by a belief's chances."""

import numpy as np

from plylake.games.belote.cards import SEATS, lowest, ranked, size
from plylake.games.belote.search.beliefs import unseen_by_mover, unseen_with
from plylake.games.belote.tricks import copy_table
from plylake.rules.interface import State
from plylake.support.chance import uniform
from plylake.support.jit import helper, kernel, subroutine

_BY_SEAT = {"dealt": "i8", "room": "i8", "mass": "f8", "odds": "f8"}
WORLD = np.dtype([(name, kind, (SEATS,)) for name, kind in _BY_SEAT.items()])
_LEAST = 1e-9  # so that whatever is possible can be drawn


@helper
def _still_fits(state: State, world: State, cards: int, seat: int) -> bool:
    """Whether `cards` can all be dealt once `seat` has one place fewer: Hall's condition."""
    first, second = (seat + 1) % SEATS, (seat + 2) % SEATS
    if first == state.actor or second == state.actor:
        first, second = first + second - state.actor, (seat + 3) % SEATS
    room = world.room[seat] - 1
    return (
        size(cards & state.barred[first] & state.barred[second]) <= room
        and size(cards & state.barred[first]) <= room + world.room[second]
        and size(cards & state.barred[second]) <= room + world.room[first]
    )


@subroutine
def draw_deal(state: State, chances: np.ndarray, stream: np.ndarray, world: State) -> None:
    """Fill `world.dealt`. A seat's chance of each card is scaled by how far it lags behind."""
    cards = unseen_by_mover(state)
    for seat in range(SEATS):
        is_own = seat == state.actor
        world.dealt[seat] = state.dealt[seat] if is_own else state.dealt[seat] & state.played
        world.mass[seat] = world.room[seat] = unseen_with(state, seat)
    while cards:
        card, total = lowest(cards), 0.0
        cards &= cards - 1
        for seat in range(SEATS):
            may = world.room[seat] > 0 and not state.barred[seat] >> card & 1
            if may and _still_fits(state, world, cards, seat):
                lag = world.room[seat] / max(world.mass[seat], chances[seat, card], _LEAST)
                total += _LEAST + chances[seat, card] * lag
            world.odds[seat] = total
            world.mass[seat] -= chances[seat, card]
        lot, holder = uniform(stream) * total, 0
        while holder < SEATS - 1 and world.odds[holder] <= lot:
            holder += 1
        world.dealt[holder] |= 1 << card
        world.room[holder] -= 1


@helper
def set_table(state: State, dealt: np.ndarray, table: State) -> None:
    """The position as it would be with that deal."""
    copy_table(state, table)
    for seat in range(SEATS):
        table.held[seat] = ranked(dealt[seat] & ~state.played, state.trump)


@kernel
def _draw_all(
    states: np.ndarray, chances: np.ndarray, streams: np.ndarray, worlds: np.ndarray
) -> None:
    for row, state in enumerate(states):
        for world in worlds[row]:
            draw_deal(state, chances[row], streams[row : row + 1], world)


def drawn_deals(
    states: np.ndarray, chances: np.ndarray, seeds: np.ndarray, count: int
) -> np.ndarray:
    """[position, deal, seat] The hands as they were dealt."""
    worlds = np.zeros((len(states), count), WORLD)
    _draw_all(np.array(states), chances, np.array(seeds, np.uint64), worlds)
    return worlds["dealt"]
