"""What a deal is worth with best play by all four, who see every hand.

An *outcome* is a team's card points at the end, or minus the bonus if the others make a capot. The
two teams' outcomes therefore always sum to `ALL_POINTS`.
"""

import numpy as np

from plylake.games.belote.cards import (
    ALL_POINTS,
    CAPOT_BONUS,
    SEATS,
    TABLE,
    copy_table,
    lay,
    lowest,
    ranked,
    size,
)
from plylake.games.belote.search.solver import (
    POINT,
    SOLVER,
    Solver,
    Trick,
    search,
    take_hands,
    whole_worth,
)
from plylake.games.belote.state import STATE
from plylake.rules.interface import NO_ACTION, OVER, State
from plylake.support.jit import helper, kernel, subroutine

# In points: a search's window reaches this far each way, and the next is this far on, then further.
WINDOW, STRIDE = 6, 8


@subroutine
def _outcome(solver: Solver, table: State, laid: int, guess: int) -> int:
    """For seats 0 and 2. `laid` is the trick so far, and `guess` an outcome to start from."""
    if table.actor == OVER:
        return table.points[0] if table.tricks[0] else -CAPOT_BONUS
    left = table.held[0] | table.held[1] | table.held[2] | table.held[3]
    trick = Trick(laid, table.place + 0, table.led + 0, table.top + 0, table.winner + 0)
    seat, team, whole = table.actor + 0, table.actor & 1, whole_worth(left | laid)
    least, most, stride = 0, whole // POINT, STRIDE
    goal = (ALL_POINTS - guess if team else guess) - table.points[team]
    while least < most:
        goal = min(max(goal, least + 1), most)
        alpha, beta = POINT * (goal - WINDOW + 1) - 1, POINT * (goal + WINDOW - 1)
        worth = search(solver, left, seat, trick, whole, alpha, beta)
        least = max(least, worth // POINT) if worth > alpha else least
        most = min(most, worth // POINT) if worth < beta else most
        middle = (least + most + 1) // 2
        goal = min(least + stride, middle) if worth > alpha else max(most - stride + 1, middle)
        stride *= 3
    outcome = table.points[team] + least
    if outcome in (0, ALL_POINTS) and not table.tricks[team ^ (outcome > 0)]:
        alpha = whole - 1 if outcome else 0
        worth = search(solver, left, seat, trick, whole, alpha, alpha + 1)
        if worth == (whole if outcome else 0):
            outcome += CAPOT_BONUS if outcome else -CAPOT_BONUS
    return ALL_POINTS - outcome if team else outcome


@helper
def _trick_so_far(state: State) -> int:
    laid = 0
    for card in state.cards[size(state.played) - state.place : size(state.played)]:
        laid |= 1 << card
    return ranked(laid, state.trump)


@kernel
def _solve_all(
    states: np.ndarray, cards: np.ndarray, solvers: np.ndarray, tables: np.ndarray, out: np.ndarray
) -> None:
    solver, table, last = solvers[0], tables[0], ALL_POINTS // 2
    for row, state in enumerate(states):
        copy_table(state, table)
        for seat in range(SEATS):
            table.held[seat] = ranked(state.dealt[seat], state.trump)
        last = last if take_hands(solver, table.held) else ALL_POINTS // 2
        for seat in range(SEATS):
            table.held[seat] &= ~ranked(state.played, state.trump)
        laid = _trick_so_far(state)
        if cards[row] != NO_ACTION:
            card = ranked(1 << cards[row], state.trump)
            lay(table, lowest(card))
            laid = laid | card if table.place else 0
        out[row] = last = _outcome(solver, table, laid, last)


def outcomes(states: np.ndarray, cards: np.ndarray | None = None) -> np.ndarray:
    """[position] The outcome for seats 0 and 2, after its legal card if `cards` are given.

    It reads the hands from `dealt`. Positions of one deal are solved fastest side by side.
    """
    if states.dtype != STATE or states.ndim != 1:
        raise ValueError("expected an array of belote states")
    cards = np.full(len(states), NO_ACTION) if cards is None else np.array(cards, np.int64)
    out = np.empty(len(states), np.int64)
    _solve_all(np.array(states), cards, np.zeros(1, SOLVER), np.zeros(1, TABLE), out)
    return out


def first_leads(dealt: np.ndarray, trumps: np.ndarray, leaders: np.ndarray | int = 0) -> np.ndarray:
    """Positions for `outcomes`, from hands as [deal, seat]."""
    states = np.zeros(len(dealt), STATE)
    states["dealt"], states["trump"], states["actor"] = dealt, trumps, leaders
    return states


def for_seats(outcomes: np.ndarray, seats: np.ndarray) -> np.ndarray:
    return np.where(seats % 2, ALL_POINTS - outcomes, outcomes)
