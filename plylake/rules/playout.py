"""Uniformly random games."""

import numpy as np

from plylake.rules.interface import OVER, Game, legal, play
from plylake.rules.lockstep import play_out
from plylake.rules.replay import Steps
from plylake.support.chance import below, offshoots, seed_of
from plylake.support.jit import kernel


@kernel
def _play_out(states: np.ndarray, stream: np.ndarray, choices: np.ndarray, out: Steps) -> None:
    at = 0
    for game, state in enumerate(states):
        while state.actor != OVER:
            out.actions[at] = choices[below(stream, legal(state, choices))]
            play(state, out.actions[at])
            at += 1
        out.offsets[game + 1] = at


def random_games(game: Game, count: int, *, seed: int = 0) -> Steps:
    stream = np.array([seed_of("random games", seed)], np.uint64)
    if game.adapter:
        seeds = offshoots(stream, np.arange(count))
        actions, lengths, _ = play_out(game, seeds)
        return Steps.of_lengths(actions, lengths)
    out = Steps(np.empty(count * game.max_steps, np.int64), np.zeros(count + 1, np.int64))
    _play_out(np.repeat(game.start(), count), stream, game.action_buffer(), out)
    return Steps(out.actions[: out.offsets[-1]], out.offsets)
