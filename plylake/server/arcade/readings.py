"""What a player's moves say of them, while they play."""

from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from plylake.ingest.given import GivenGame, GivenSeat
from plylake.rules.interface import Game
from plylake.server.arcade.match import Json, Stint
from plylake.skill.assessment import assess_games
from plylake.skill.estimator import serving_model
from plylake.support import notices
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace

MOST_KEPT = 200  # games, and estimates


def live_estimate(
    workspace: Workspace, game: Game, stints: Sequence[Stint], *, zero_shot: bool = False
) -> Json | None:
    """From as many of the latest stints as the model has room for, or why there is none."""
    if not (stints := [each for each in stints if each.chosen]):
        return None
    try:
        with notices.collected():
            most = serving_model(workspace, game.name, zero_shot=zero_shot).regressor.trained_at[-1]
            fitting = int((np.cumsum([each.chosen for each in stints[::-1]]) <= most).sum())
            games = []
            for each in stints[-max(1, fitting) :]:
                seats = [GivenSeat()] * game.seats
                seats[each.seat] = GivenSeat(player="you")
                games.append(GivenGame(moves=list(each.moves), seats=seats))
            found = assess_games(workspace, game.name, games, player="you", zero_shot=zero_shot)
            return found[0].model_dump()
    except PlylakeError as error:  # which is no reason to stop the game
        return {"error": str(error)}


class Readings:
    """A player's finished games, and each estimate that has been made of them."""

    def __init__(self, workspace: Workspace, game: Game, *, zero_shot: bool = False) -> None:
        self._estimate = partial(live_estimate, workspace, game, zero_shot=zero_shot)
        self._stints, self._moves = deque[Stint](maxlen=MOST_KEPT), 0
        self._points = deque[Json](maxlen=MOST_KEPT)
        self._latest: Json | None = None

    def add(self, stint: Stint) -> None:
        self._stints.append(stint)
        self._moves += stint.chosen

    def read(self, current: Stint) -> None:
        self._latest = found = self._estimate([*self._stints, current])
        moves = self._moves + current.chosen
        if found and "error" not in found and not (self._points and self._points[-1]["x"] == moves):
            self._points.append({"x": moves, **{x: found[x] for x in ("rating", "low", "high")}})

    def view(self) -> Json:
        """A point's `x` is how many moves they had made."""
        return {"estimate": self._latest, "points": list(self._points)}
