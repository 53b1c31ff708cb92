"""Replay recorded games under the rules. Agents' games and people's come through here alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from plylake.rules.interface import (
    CHANCE,
    NO_ACTION,
    OVER,
    SEVERAL_ACTIONS,
    Game,
    State,
    interrupt,
    legal,
    payoff,
    play,
    resolve,
    spell,
)
from plylake.rules.kernel_engine import engine_of
from plylake.support.jit import helper, kernel

# How a replay ended.
FINISHED, UNFINISHED, ILLEGAL, AFTER_THE_END, AMBIGUOUS, TOO_LONG = range(6)
_FAULTS = {
    ILLEGAL: "is illegal",
    AFTER_THE_END: "comes after the end of the game",
    AMBIGUOUS: "is ambiguous",
    TOO_LONG: "makes the game too long",
}

OUTCOME_BITS = 2**31 - 1  # those of a chance outcome's code that the lake has room for
RESTORED = -1  # in `Replay.given`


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
    states: np.ndarray  # or room for one, if they are not wanted
    actors: np.ndarray
    forced: np.ndarray
    written: np.ndarray
    given: np.ndarray
    endings: np.ndarray
    accepted: np.ndarray
    payoffs: np.ndarray


@dataclass(frozen=True)
class Replay:
    """The games with their omitted passes restored, and a step for each outcome that a move states.

    A game that broke the rules has no steps.
    """

    steps: Steps  # plain actions, however they were written
    states: np.ndarray  # [step] the position before it, if that was asked for
    actors: np.ndarray  # [step]
    forced_pass: np.ndarray  # [step]
    written: np.ndarray  # [step] its code in the game's standard notation
    given: np.ndarray  # [step] its index in the actions that were given, or RESTORED
    endings: np.ndarray  # [game]
    payoffs: np.ndarray  # [game, seat], meaningful where the game finished
    faults: dict[int, str]  # why each game that broke the rules did

    @cached_property
    def by_a_seat(self) -> np.ndarray:
        """[step] False for chance outcomes."""
        return self.actors != CHANCE


@helper
def _must_pass(state: State, pass_action: int, choices: np.ndarray) -> bool:
    return legal(state, choices) == 1 and choices[0] == pass_action


@helper
def _replay_one(
    state: State,
    given: Steps,
    room: int,
    pass_action: int,
    choices: np.ndarray,
    out: _Output,
    game: int,
) -> int:
    codes = given.actions[given.offsets[game] : given.offsets[game + 1]]
    at, accepted, ending = out.offsets[game], 0, UNFINISHED
    full, stated = at + room, False
    while accepted < len(codes):
        interrupt(state, codes[accepted])
        if state.actor == OVER:
            break
        action = resolve(state, codes[accepted], choices)
        forced = (action < 0 or action == pass_action) and _must_pass(state, pass_action, choices)
        # A move that stated the outcome just played is this seat's, so no pass can come before it.
        omitted = forced and action < 0 and not stated
        stated = state.actor == CHANCE and action != codes[accepted]
        restored = omitted or stated
        if omitted:
            action = pass_action
        elif action < 0:
            ending = AMBIGUOUS if action == SEVERAL_ACTIONS else ILLEGAL
            break
        if at == full:
            ending = TOO_LONG
            break
        step, kept = np.uint64(at), np.uint64(min(at, len(out.states) - 1))
        out.states[kept], out.actors[step] = state, state.actor
        out.actions[step], out.forced[step] = action, forced
        out.given[step] = RESTORED if restored else given.offsets[game] + accepted
        play(state, action)
        out.written[step] = spell(out.states[kept], action, state)
        at += 1
        accepted += not restored
    if state.actor == OVER:
        # Some programs close a game with a pass by each side.
        while accepted < len(codes) and codes[accepted] == pass_action != NO_ACTION:
            accepted += 1
        ending = FINISHED if accepted == len(codes) else AFTER_THE_END
    out.offsets[game + 1] = at if ending < ILLEGAL else out.offsets[game]
    out.accepted[game] = accepted
    return ending


@kernel
def _replay_all(
    states: np.ndarray,
    given: Steps,
    rooms: np.ndarray,
    pass_action: int,
    choices: np.ndarray,
    out: _Output,
) -> None:
    for game, state in enumerate(states):
        out.endings[game] = _replay_one(state, given, rooms[game], pass_action, choices, out, game)
        for seat in range(out.payoffs.shape[1]):
            out.payoffs[game, seat] = payoff(state, seat)


def _replay_in_step(
    game: Game, states: np.ndarray, given: Steps, rooms: np.ndarray, out: _Output
) -> None:
    """The same for a game with no kernels, in which every code is a plain action."""
    engine, counts, firsts = engine_of(game), np.diff(given.offsets), np.cumsum(rooms) - rooms
    live, lengths = np.arange(len(states)), np.zeros(len(states), np.int64)
    out.accepted[:], out.endings[:] = 0, UNFINISHED
    while len(live := live[(out.accepted[live] < counts[live]) & (out.endings[live] < ILLEGAL)]):
        at, options = given.offsets[live] + out.accepted[live], engine.options(states[live])
        codes, is_over = given.actions[at], states["actor"][live] == OVER
        codes[states["actor"][live] == CHANCE] &= OUTCOME_BITS
        is_legal = options.total(options.actions == codes[options.position]) > 0
        forced = (options.counts == 1) & (options.total(options.actions == game.pass_action) > 0)
        closes = is_over & (codes == game.pass_action) & (codes != NO_ACTION)
        out.endings[live] = np.select(
            [closes, is_over, ~is_legal & ~forced, lengths[live] == rooms[live]],
            [UNFINISHED, AFTER_THE_END, ILLEGAL, TOO_LONG],
            UNFINISHED,
        )
        plays = ~is_over & (out.endings[live] == UNFINISHED)
        moved = live[plays]
        to = firsts[moved] + lengths[moved]
        out.states[to], out.forced[to] = states[moved], forced[plays]
        out.actions[to] = np.where(is_legal, codes, game.pass_action)[plays]
        out.given[to] = np.where(is_legal, at, RESTORED)[plays]
        states[moved] = engine.play(states[moved], out.actions[to])
        lengths[moved] += 1
        out.accepted[live] += closes | (plays & is_legal)
    out.endings[(out.endings == UNFINISHED) & (states["actor"] == OVER)] = FINISHED
    lengths[out.endings >= ILLEGAL] = 0
    out.offsets[1:], out.payoffs[:] = np.cumsum(lengths), engine.payoffs(states)
    kept = np.arange(out.offsets[-1]) + np.repeat(firsts - out.offsets[:-1], lengths)
    for column in (out.states, out.actions, out.forced, out.given):
        column[: len(kept)] = column[kept]
    out.written[:], out.actors[:] = out.actions, out.states["actor"]


def _rooms(game: Game, given: Steps) -> np.ndarray:
    """[game] The most steps that it can come to: each given one may follow a round of passes.

    That also leaves room for an outcome that it states, in a game with passes.
    """
    growth = 1 if game.pass_action == NO_ACTION else 1 + game.seats
    return np.clip(growth * np.diff(given.offsets), 0, game.max_steps)


def replay(
    game: Game, given: Steps, starts: np.ndarray | None = None, *, with_states: bool = True
) -> Replay:
    """Check every written code. Any integers are safe here: only legal actions reach the rules.

    `starts` has a state from `Game.position` for each game. Without it, all start as usual.
    """
    rooms = _rooms(game, given)
    games, room = len(rooms), rooms.sum()
    states = np.repeat(game.start(), games) if starts is None else starts.copy()
    if states.dtype != game.state or states.shape != (games,):
        raise ValueError(f"expected one {game.name} state for each of the {games} games")
    out = _Output(
        actions=np.empty(room, np.int64),
        offsets=np.zeros(games + 1, np.int64),
        states=np.empty(room if with_states or game.adapter else 1, game.state),
        actors=np.empty(room, game.state["actor"]),
        forced=np.empty(room, np.bool_),
        written=np.empty(room, np.int64),
        given=np.empty(room, np.int32),
        endings=np.empty(games, np.int8),
        accepted=np.empty(games, np.int64),
        payoffs=np.empty((games, game.seats)),
    )
    if game.adapter:
        _replay_in_step(game, states, given, rooms, out)
    else:
        _replay_all(states, given, rooms, game.pass_action, game.action_buffer(), out)
    faults = {}
    for index in np.flatnonzero(out.endings >= ILLEGAL):
        move = game.notation(int(given.actions[given.offsets[index] + out.accepted[index]]))
        fault, number = _FAULTS[out.endings[index]], out.accepted[index] + 1
        faults[int(index)] = (
            f"move {number - game.dealt_first} ({move}) {fault}"
            if number > game.dealt_first
            else f"expected {game.dealt_first} different cards first, and found {move} as "
            f"number {number}"
        )
    used = out.offsets[-1]
    return Replay(
        steps=Steps(out.actions[:used], out.offsets),
        states=out.states[: used * with_states],
        actors=out.actors[:used],
        forced_pass=out.forced[:used],
        written=out.written[:used],
        given=out.given[:used],
        endings=out.endings,
        payoffs=out.payoffs,
        faults=faults,
    )


def final_positions(game: Game, games: Replay) -> np.ndarray:
    """[game] The position after its last move."""
    if games.states.dtype != game.state or not np.diff(games.steps.offsets).all():
        raise ValueError(f"expected legal {game.name} games of a move or more")
    last = games.steps.offsets[1:] - 1
    return engine_of(game).play(games.states[last], games.steps.actions[last])
