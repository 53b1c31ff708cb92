"""What the rules alone say of a move: two plies of tactics, and the game's own measurements."""

import numpy as np

from plylake.rules.engine import Adapter
from plylake.rules.interface import (
    CHANCE,
    OVER,
    Game,
    can_win,
    has_won,
    legal,
    measure,
    play,
    view_key,
)
from plylake.rules.lockstep import tactics
from plylake.support.jit import helper, kernel
from plylake.support.parallel import ordered_map, slices

MOVES_PER_TASK = 10_000
BYTES_PER_TASK = 2**26  # of the positions that an adapter looks ahead to
BYTES_PER_OBJECT = 1000  # a guess at what a plain state takes, beyond its record
# In an adapter's game with more moves, trying every reply to every move would take hours.
MOST_MOVES_FOR_EVERY_REPLY = 20

COMMON = {
    "position_key": np.int64,
    "n_legal": np.int16,
    "had_win": np.bool_,
    "took_win": np.bool_,
    "could_give_win": np.bool_,
    "gave_win": np.bool_,
}
_N_COMMON = len(COMMON)


@helper
def _rival_can_win(states: np.ndarray, team: int, teams: np.ndarray, replies: np.ndarray) -> bool:
    """Whether a rival moves next in `states[0]` and can win at once. `states[1]` is spare."""
    rival = states[0].actor
    if rival == OVER or (rival != CHANCE and teams[rival] == team):
        return False
    return can_win(states[0], states[1:], replies)


@kernel
def _measure_all(
    positions: np.ndarray,
    played: np.ndarray,
    teams: np.ndarray,
    spare: np.ndarray,
    choices: np.ndarray,
    facts: np.ndarray,
) -> None:
    for row, state in enumerate(positions):
        count = legal(state, choices[0])
        had_win = took_win = could_give_win = gave_win = False
        for action in choices[0, :count]:
            spare[0] = state
            play(spare[0], action)
            wins = has_won(spare[0], state.actor)
            gives = _rival_can_win(spare, teams[state.actor], teams, choices[1])
            had_win |= wins
            could_give_win |= gives
            if action == played[row]:
                took_win, gave_win = wins, gives
                measure(state, action, spare[0], facts[row, _N_COMMON:])
        facts[row, 0], facts[row, 1] = view_key(state, state.actor), count
        facts[row, 2], facts[row, 3] = had_win, took_win
        facts[row, 4], facts[row, 5] = could_give_win, gave_win


def _adapted_facts(
    game: Game, adapter: Adapter, positions: np.ndarray, played: np.ndarray
) -> dict[str, np.ndarray]:
    every_reply = adapter.width <= MOST_MOVES_FOR_EVERY_REPLY
    width = int(adapter.options(positions[:MOVES_PER_TASK]).counts.max())
    position = game.state.itemsize + BYTES_PER_OBJECT * game.state.hasobject
    size = BYTES_PER_TASK // (position * width ** (1 + every_reply)) + 1

    def measure_part(part: slice) -> dict[str, np.ndarray]:
        states, actions = positions[part], played[part]
        own = adapter.measure(states, actions)
        return {
            "position_key": adapter.keys(states),
            **tactics(adapter, states, actions, every_reply=every_reply),
            **{name: own[name].astype(kind) for name, kind in game.facts.items()},
        }

    parts = list(ordered_map(measure_part, slices(len(positions), size)))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def rule_facts(game: Game, positions: np.ndarray, played: np.ndarray) -> dict[str, np.ndarray]:
    """A column for each fact. The positions and their actions must come from a replay."""
    if positions.dtype != game.state or positions.shape != played.shape:
        raise ValueError(f"expected one {game.name} state for each action")
    if game.adapter and len(positions):
        return _adapted_facts(game, game.adapter, positions, played)
    types = {**COMMON, **game.facts}
    columns: dict[str, np.ndarray] = {
        name: np.empty(len(positions), kind) for name, kind in types.items()
    }

    def measure_part(part: slice) -> None:
        facts = np.zeros((part.stop - part.start, len(types)), np.int64)
        spare, teams = np.zeros(2, game.state), np.array(game.teams)
        _measure_all(positions[part], played[part], teams, spare, game.action_buffer(2), facts)
        for column, values in zip(columns.values(), facts.T, strict=True):
            column[part] = values

    list(ordered_map(measure_part, slices(len(positions), MOVES_PER_TASK)))
    return columns


@kernel
def _first_key(states: np.ndarray) -> int:
    return view_key(states[0], max(states[0].actor, 0))


def position_key(game: Game, states: np.ndarray) -> int:
    """The `position_key` fact of an array of one state. With no seat to move, seat 0's view."""
    if states.dtype != game.state or states.shape != (1,):
        raise ValueError(f"expected an array of one {game.name} state")
    return int(game.adapter.keys(states)[0] if game.adapter else _first_key(states))
