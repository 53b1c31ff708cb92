"""Two agents, each a whole team, play for a spectator. Their games are not stored."""

import secrets
from collections import deque
from collections.abc import Sequence

from plylake.rules.interface import Game
from plylake.server.arcade.frames import Json
from plylake.server.arcade.match import Match, Stint, live_estimate
from plylake.server.arcade.opponents import Opponent
from plylake.warehouse.workspace import Workspace

STINTS_KEPT = 120


class Show:
    def __init__(self, workspace: Workspace, game: Game, agents: Sequence[Opponent]) -> None:
        self._workspace, self._game, self._agents = workspace, game, agents
        self._stints = [deque[Stint](maxlen=STINTS_KEPT) for _ in agents]
        self._estimates: list[Json | None] = [None] * len(agents)
        self.match = Match(game, ())

    def view(self) -> Json:
        frames = self.match.frames
        return {"ply": len(frames) - 1, "frame": frames[-1], "estimates": list(self._estimates)}

    def step(self) -> None:
        """One move, or after the last, a new game."""
        match, mover = self.match, self.match.actor
        if match.is_over:
            for seat, stints in enumerate(self._stints):
                stints.append(match.stint(seat))
            self.match = Match(self._game, ())
            return
        # As in their league, or networks would play the same game every time.
        if len(match.frames) <= min(each.field.opening for each in self._agents):
            match.play(secrets.choice(match.legal))
        else:
            match.let_play(self._agents[self._game.teams[mover]])
        # A team is read by its first seat.
        for seat in (each for each in range(len(self._agents)) if match.is_over or each == mover):
            so_far = [*self._stints[seat], match.stint(seat)]
            self._estimates[seat] = live_estimate(self._workspace, self._game, so_far)
