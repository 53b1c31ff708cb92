"""A game as the page gets it: a frame for each position.

Nothing else about a game in progress leaves the server.
"""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plylake.ingest.given import GivenMove
from plylake.rules.boards import as_players_say, picture_of
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.kernel_engine import engine_of, spelled
from plylake.rules.registry import games_with, get_game
from plylake.server.arcade.opponents import Opponent
from plylake.support.errors import NotFound, PlylakeError

Json = dict[str, Any]


def named(game: Game, states: np.ndarray, actions: np.ndarray) -> list[str]:
    return as_players_say(game, states, spelled(game, states, actions))


def move_of(game: Game, states: np.ndarray, action: int) -> Json:
    """`states` holds the position before it."""
    (text,) = named(game, states, np.array([action]))
    return {"seat": int(states["actor"][0]), "action": action, "text": text}


def options_of(game: Game, states: np.ndarray) -> list[Json]:
    """The mover's legal moves, with the boards that they leave unless something is hidden."""
    engine = engine_of(game)
    actions = engine.options(states).actions
    before = np.repeat(states, len(actions))
    texts = named(game, before, actions)
    options = [{"action": x, "text": y} for x, y in zip(actions.tolist(), texts, strict=True)]
    if not game.has_secrets:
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


def played_here() -> list[str]:
    """The games that have a board, and agents to play against."""
    return games_with(lambda x: x.board and (x.files("shipped/ladder") or not x.dial_agents))


def playable(game: str) -> Game:
    if game not in (names := played_here()):
        raise NotFound(f"{game!r} cannot be played here. Choose from: {', '.join(names)}.")
    return get_game(game)


@dataclass(frozen=True)
class Stint:
    """A player's part in one game."""

    moves: Sequence[GivenMove]
    seat: int
    chosen: int  # moves of theirs


class Match:
    def __init__(self, game: Game, shown: Collection[int]) -> None:
        """Its frames have what the seats `shown` can see."""
        self.game, self._shown, self._engine = game, shown, engine_of(game)
        self.states, self.written = game.start(), list[GivenMove]()
        self._chosen = [0] * game.seats
        self._leave_to_chance()
        self.frames = [frame_of(game, self.states, shown, None)]

    @property
    def actor(self) -> int:
        return int(self.states["actor"][0])

    @property
    def is_over(self) -> bool:
        return self.actor == OVER

    @property
    def legal(self) -> list[int]:
        return list(map(int, self._engine.options(self.states).actions))

    def _leave_to_chance(self) -> None:
        while self.actor == CHANCE:
            outcome = secrets.choice(self.legal)
            if self.game.has_secrets:  # dice are written as part of the next move
                self.written.append(GivenMove(move=self.game.notation(outcome)))
            self.states = self._engine.play(self.states, np.array([outcome]))

    def play(self, action: int, think_ms: int | None = None) -> None:
        if action not in self.legal:
            raise PlylakeError(f"The move {self.game.notation(action)} is illegal here.")
        move = move_of(self.game, self.states, action)
        move["is_forced"] = self.legal == [self.game.pass_action]
        self._chosen[self.actor] += not move["is_forced"]
        self.written.append(GivenMove(move=move["text"], think_ms=think_ms))
        self.states = self._engine.play(self.states, np.array([action]))
        self._leave_to_chance()
        self.frames.append(frame_of(self.game, self.states, self._shown, move))

    def let_play(self, agent: Opponent) -> None:
        self.play(agent.choose(self.states, secrets.randbits(64)))

    def has_moved(self, seat: int) -> bool:
        return self._chosen[seat] > 0

    def stint(self, seat: int) -> Stint:
        """Nothing until the end where cards are hidden, since a feature may look at them."""
        if self.game.has_secrets and not self.is_over:
            return Stint([], seat, 0)
        return Stint(list(self.written), seat, self._chosen[seat])
