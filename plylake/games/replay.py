"""Replay recorded games under the rules. Agents' games and people's come through here alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from plylake.games.interface import CHANCE, NO_ACTION, OVER, Game, State, legal, payoff, play
from plylake.support.jit import helper, kernel

# How a replay ended.
FINISHED, UNFINISHED, ILLEGAL, AFTER_THE_END = range(4)


class Steps(NamedTuple):
    """Games' actions and chance outcomes, end to end. Game g is `offsets[g]:offsets[g + 1]`."""

    actions: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of_lengths(cls, actions: np.ndarray, lengths: np.ndarray | Sequence[int]) -> Self:
        offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        return cls(np.array(actions, np.int64), offsets)

    @classmethod
    def of_lists(cls, games: Sequence[Sequence[int]]) -> Self:
        actions = np.array([action for game in games for action in game], np.int64)
        return cls.of_lengths(actions, [len(game) for game in games])

    @property
    def game_of_step(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


class _Output(NamedTuple):
    actions: np.ndarray
    offsets: np.ndarray
    states: np.ndarray
    forced: np.ndarray
    endings: np.ndarray
    accepted: np.ndarray
    payoffs: np.ndarray


@dataclass(frozen=True)
class Replay:
    """The games with their omitted passes restored. A game that broke the rules has no steps."""

    steps: Steps
    states: np.ndarray  # [step] the position before it
    forced_pass: np.ndarray  # [step]
    endings: np.ndarray  # [game]
    payoffs: np.ndarray  # [game, seat], meaningful where the game finished
    faults: dict[int, str]  # why each game that broke the rules did

    @property
    def by_a_seat(self) -> np.ndarray:
        """[step] False for chance outcomes."""
        return self.states["actor"] != CHANCE


@helper
def _apply(state: State, action: int, forced: bool, out: _Output, game: int) -> None:
    at = out.offsets[game + 1]
    out.states[at], out.actions[at], out.forced[at] = state, action, forced
    out.offsets[game + 1] += 1
    play(state, action)


@helper
def _replay_one(
    state: State, given: np.ndarray, pass_action: int, choices: np.ndarray, out: _Output, game: int
) -> int:
    while out.accepted[game] < len(given):
        action = given[out.accepted[game]]
        if state.actor == OVER:
            if action != pass_action or pass_action == NO_ACTION:
                return AFTER_THE_END
            # Some programs close a game with a pass by each side.
            out.accepted[game] += 1
            continue
        count = legal(state, choices)
        if count == 1 and choices[0] == pass_action:
            _apply(state, pass_action, True, out, game)
            out.accepted[game] += action == pass_action
            continue
        allowed = False
        for index in range(count):
            allowed |= choices[index] == action
        if not allowed:
            return ILLEGAL
        _apply(state, action, False, out, game)
        out.accepted[game] += 1
    return FINISHED if state.actor == OVER else UNFINISHED


@kernel
def _replay_all(
    states: np.ndarray, given: Steps, pass_action: int, choices: np.ndarray, out: _Output
) -> None:
    for game in range(len(states)):
        out.offsets[game + 1] = out.offsets[game]
        actions = given.actions[given.offsets[game] : given.offsets[game + 1]]
        out.endings[game] = _replay_one(states[game], actions, pass_action, choices, out, game)
        if out.endings[game] >= ILLEGAL:
            out.offsets[game + 1] = out.offsets[game]
        for seat in range(out.payoffs.shape[1]):
            out.payoffs[game, seat] = payoff(states[game], seat)


def replay(game: Game, given: Steps) -> Replay:
    """Check every step. Any integers are safe here: only legal actions reach the rules."""
    games = len(given.offsets) - 1
    room = games * game.max_steps
    out = _Output(
        actions=np.empty(room, np.int64),
        offsets=np.zeros(games + 1, np.int64),
        states=np.empty(room, game.state),
        forced=np.empty(room, np.bool_),
        endings=np.empty(games, np.int8),
        accepted=np.zeros(games, np.int64),
        payoffs=np.empty((games, game.seats)),
    )
    _replay_all(np.repeat(game.start(), games), given, game.pass_action, game.action_buffer(), out)
    faults = {}
    for index in np.flatnonzero(out.endings >= ILLEGAL):
        action = int(given.actions[given.offsets[index] + out.accepted[index]])
        fault = "is illegal" if out.endings[index] == ILLEGAL else "comes after the end of the game"
        faults[int(index)] = f"move {out.accepted[index] + 1} ({game.notation(action)}) {fault}"
    used = out.offsets[-1]
    return Replay(
        steps=Steps(out.actions[:used], out.offsets),
        states=out.states[:used],
        forced_pass=out.forced[:used],
        endings=out.endings,
        payoffs=out.payoffs,
        faults=faults,
    )
