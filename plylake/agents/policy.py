"""How an agent chooses a move, and a kernel that plays agents against each other."""

from typing import NamedTuple

import numpy as np

from plylake.rules.interface import OVER, Game, can_win, has_won, legal, measure, play, standing
from plylake.rules.lockstep import Turn
from plylake.rules.replay import Steps
from plylake.search.alphabeta import UNBOUNDED, Scratch, descend, new_scratch, value_moves
from plylake.support.chance import below, mix, softmax_choice, uniform
from plylake.support.jit import helper, kernel

DIALS = np.dtype(
    [
        ("snapshot", "i8"),  # which of the training run's weights it plays with
        ("depth", "i8"),  # plies searched
        ("exact_from", "i8"),  # plies from the end at which it stops guessing
        ("playouts", "i8"),  # of a tree search, in place of those two
        ("temperature", "f8"),  # softmax noise, in the evaluator's unit
        ("lapse", "f8"),  # chance of a random move
        ("oversight", "f8"),  # chance that it does not notice a move
        ("urgency", "f8"),  # worth of winning at once, and of not letting the opponent
        ("greed", "f8"),  # weight on what the move gains at once
        ("quirk", "f8"),  # size of a fixed liking for each action
        ("identity", "u8"),  # seeds those likings
    ]
)


class Policies(NamedTuple):
    dials: np.ndarray  # [agent]
    tastes: np.ndarray  # [agent, fact] what one unit of each of the game's facts is worth to it
    snapshots: np.ndarray  # [snapshot, weight]


class _Table(NamedTuple):
    scratch: Scratch
    values: np.ndarray  # [action]
    facts: np.ndarray  # [fact]


@helper
def _liking(identity: np.uint64, action: int) -> float:
    """A number in [-1, 1) that never changes for one agent and one action."""
    return float(mix(identity + np.uint64(action)) >> np.uint64(11)) / 2.0**52 - 1


@helper
def _bias(policies: Policies, agent: int, table: _Table, action: int) -> float:
    """What the agent adds to a move's true worth: its greed and its style."""
    dials, before = policies.dials[agent], table.scratch.states[0]
    after = descend(table.scratch, 0, action)
    measure(before, action, after, table.facts)
    bias = dials.greed * standing(after, before.actor)
    bias += dials.quirk * _liking(dials.identity, action)
    if dials.urgency and has_won(after, before.actor):
        bias += dials.urgency
    elif dials.urgency and can_win(after, table.scratch.states[2:], table.scratch.actions[1]):
        bias -= dials.urgency
    for index, fact in enumerate(table.facts):
        bias += policies.tastes[agent, index] * fact
    return bias


@helper
def _choose(policies: Policies, agent: int, table: _Table, stream: np.ndarray) -> int:
    dials, actions = policies.dials[agent], table.scratch.actions[0]
    count = legal(table.scratch.states[0], actions)
    if count == 1 or uniform(stream) < dials.lapse:
        return actions[below(stream, count)]
    weights = policies.snapshots[dials.snapshot]
    value_moves(table.scratch, weights, dials.depth, dials.exact_from, table.values)
    for index in range(count):
        table.values[index] += _bias(policies, agent, table, actions[index])
        if dials.oversight and uniform(stream) < dials.oversight:
            table.values[index] -= UNBOUNDED
    return actions[softmax_choice(table.values[:count], dials.temperature, stream)]


@kernel
def _play_all(
    policies: Policies,
    lineups: np.ndarray,
    streams: np.ndarray,
    start: np.ndarray,
    table: _Table,
    out: Steps,
) -> None:
    at = 0
    for game in range(len(lineups)):
        table.scratch.states[0] = start[0]
        state = table.scratch.states[0]
        while state.actor != OVER:
            agent = lineups[game, state.actor]
            out.actions[at] = _choose(policies, agent, table, streams[game : game + 1])
            play(state, out.actions[at])
            at += 1
        out.offsets[game + 1] = at


@kernel
def _choose_all(
    policies: Policies,
    movers: np.ndarray,
    streams: np.ndarray,
    states: np.ndarray,
    table: _Table,
    out: np.ndarray,
) -> None:
    for row, state in enumerate(states):
        table.scratch.states[0] = state
        out[row] = _choose(policies, movers[row], table, streams[row : row + 1])


def _new_table(game: Game) -> _Table:
    facts = np.zeros(len(game.facts), np.int64)
    return _Table(new_scratch(game), np.empty(game.max_actions), facts)


def choose(game: Game, policies: Policies, movers: np.ndarray, turn: Turn) -> np.ndarray:
    actions, streams = np.empty(len(movers), np.int64), np.array(turn.seeds, np.uint64)
    _choose_all(policies, movers.astype(np.int64), streams, turn.states, _new_table(game), actions)
    return actions


def play_games(game: Game, policies: Policies, lineups: np.ndarray, seeds: np.ndarray) -> Steps:
    """Play one game for each row of `lineups` [game, seat], each from its own seed."""
    games = len(lineups)
    out = Steps(np.empty(games * game.max_steps, np.int64), np.zeros(games + 1, np.int64))
    lineups, streams = np.array(lineups, np.int64, order="C"), np.array(seeds, np.uint64)
    _play_all(policies, lineups, streams, game.start(), _new_table(game), out)
    return Steps(out.actions[: out.offsets[-1]], out.offsets)
