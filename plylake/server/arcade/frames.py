"""A position as the page gets it. Nothing else about a game in progress leaves the server."""

from collections.abc import Collection
from typing import Any

import numpy as np

from plylake.rules.boards import picture_of
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.kernel_engine import engine_of, spelled

Json = dict[str, Any]


def move_of(game: Game, states: np.ndarray, action: int) -> Json:
    """`states` holds the position before it."""
    (text,) = spelled(game, states, np.array([action]))
    return {"seat": int(states["actor"][0]), "action": action, "text": text}


def options_of(game: Game, states: np.ndarray) -> list[Json]:
    """The mover's legal moves. One that is entered in steps comes with the board that it leaves."""
    engine = engine_of(game)
    actions = engine.options(states).actions
    before = np.repeat(states, len(actions))
    texts = spelled(game, before, actions)
    options = [{"action": x, "text": y} for x, y in zip(actions.tolist(), texts, strict=True)]
    if game.start()["actor"][0] == CHANCE and not game.has_secrets:
        for option, after in zip(options, engine.play(before, actions), strict=True):
            option["after"] = picture_of(game, after, ())
    return options


def frame_of(game: Game, states: np.ndarray, seats: Collection[int], last: Json | None) -> Json:
    actor = int(states["actor"][0])
    return {
        "board": picture_of(game, states[0], seats),
        "actor": actor if actor >= 0 else None,
        "last": last,
        "payoffs": engine_of(game).payoffs(states)[0].tolist() if actor == OVER else None,
    }
