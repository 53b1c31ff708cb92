"""The tables at which a person plays or watches. Only a person's finished games are stored."""

import secrets
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

import polars as pl

from plylake.ingest.given import GivenGame, GivenMove, GivenSeat
from plylake.ingest.namespaces import TYPED, namespace_of
from plylake.rules.interface import Game
from plylake.server.arcade.match import Json, Match, Stint, live_estimate, options_of
from plylake.server.arcade.opponents import Opponent
from plylake.server.recording import record
from plylake.skill.careers import careers_in
from plylake.skill.estimator import serving_model
from plylake.support.errors import Conflict, PlylakeError
from plylake.support.names import normalise
from plylake.warehouse.register import Directory
from plylake.warehouse.workspace import Workspace

SOURCE = TYPED  # its own namespace too, since anybody may type any name
AGENT = "agent:"
ESTIMATES_KEPT = 200

STINTS_KEPT = 120


def _earlier(workspace: Workspace, game: Game, name: str) -> list[Stint]:
    try:
        model = serving_model(workspace, game.name)
    except PlylakeError:  # the live estimate will say why
        return []
    namespace = namespace_of(workspace, game.name, SOURCE) or SOURCE
    player = Directory(workspace).player_ids(namespace, name, source=SOURCE)[0]
    with careers_in(workspace, model, SOURCE) as careers:
        windows = careers.windows(player=player).sort("played_at", "source_order")
        moves = careers.tables(windows)["moves"].sort("ply")
    stints = []
    for game_id, chosen in windows.select("game_id", "steps").iter_rows():
        written, own = [], moves.filter(game_id=game_id)
        for outcomes, text, think_ms in own.select("chance", "notation", "think_ms").iter_rows():
            dealt = outcomes or () if game.has_secrets else ()
            written += [GivenMove(move=game.notation(each)) for each in dealt]
            written.append(GivenMove(move=text, think_ms=think_ms))
        stints.append(Stint(written, own.filter(pl.col("player_id") == player)["seat"][0], chosen))
    return stints


class Table:
    """A person, with an agent in every other seat. One thread at a time may use it."""

    def __init__(
        self,
        workspace: Workspace,
        game: Game,
        opponent: Opponent,
        name: str,
        seat: int,
        *,
        keep_name: bool,
    ) -> None:
        if normalise(name, SOURCE).startswith(AGENT):
            raise PlylakeError(f"Only the agents' names may begin with {AGENT!r}.")
        if seat >= game.seats:
            raise PlylakeError(f"{game.name} has {game.seats} seats, counted from 0.")
        self.workspace, self.game, self._opponent = workspace, game, opponent
        self._name, self._keep_name = name, keep_name
        self._stints = deque(_earlier(workspace, game, name), ESTIMATES_KEPT)
        self._estimates: deque[Json] = deque(maxlen=ESTIMATES_KEPT)
        self._begin(seat)
        self._estimate()

    def _begin(self, seat: int) -> None:
        self._seat, self._match = seat, Match(self.game, [seat])
        self._id, self._began = secrets.token_hex(8), datetime.now(UTC)
        self._resigned = False
        self._stored: Json | None = None
        self._run_on()

    @property
    def is_over(self) -> bool:
        return self._match.is_over or self._resigned

    def _run_on(self) -> None:
        """Until the person has a choice."""
        match = self._match
        while not match.is_over:
            if match.actor != self._seat:
                match.let_play(self._opponent)
            elif match.legal == [self.game.pass_action]:
                match.play(self.game.pass_action)
            else:
                break

    def _estimate(self) -> None:
        stints = [*self._stints, self._match.stint(self._seat)]
        found = live_estimate(self.workspace, self.game, stints)
        if found and found not in list(self._estimates)[-1:]:
            self._estimates.append(found)

    def store(self) -> None:
        """Safe to repeat, as it must be if the lake was busy."""
        if not self.is_over or self._stored:
            return
        rung = self._opponent.rung
        agent = f"{AGENT}{rung.ladder}/{rung.name}"
        seats = [GivenSeat(player=agent, agent=True, rating=rung.rating)] * self.game.seats
        seats[self._seat] = GivenSeat(player=self._name, score=0 if self._resigned else None)
        game = GivenGame(
            id=self._id,
            played_at=self._began,
            moves=list(self._match.written),
            seats=seats,
            tags={"termination": "resigned"} if self._resigned else {},
        )
        names = [agent, *[self._name] * self._keep_name]
        ((game_id, status),) = record(
            self.workspace, self.game.name, SOURCE, [game], kept_names=names, namespace=SOURCE
        )
        self._stored = {"source": SOURCE, "game_id": str(game_id), "is_barred": status == "barred"}

    def move(self, ply: int, action: int, think_ms: int | None) -> None:
        if self.is_over or ply != len(self._match.frames) - 1:
            raise Conflict("The game is over." if self.is_over else "The game has moved on.")
        self._match.play(action, think_ms)
        self._run_on()
        self._estimate()
        self.store()

    def resign(self) -> None:
        if self.game.stake not in (None, self.game.win_payoff):
            raise PlylakeError("What a loss costs in this game depends on how it ends, so play on.")
        self._resigned = not self._match.is_over
        self.store()

    def again(self) -> None:
        """In the next seat."""
        if not self.is_over:
            raise Conflict("This game is not over.")
        self.store()
        self._stints.append(self._match.stint(self._seat))
        self._begin((self._seat + 1) % self.game.seats)

    def view(self) -> Json:
        return {
            "game": self.game.name,
            "name": self._name,
            "seat": self._seat,
            "opponent": asdict(self._opponent.rung),
            "frames": list(self._match.frames),
            "options": [] if self.is_over else options_of(self.game, self._match.states),
            "may_resign": self.game.stake in (None, self.game.win_payoff),
            "resigned": self._resigned,
            "stored": self._stored,
            "estimates": [
                {name: each.get(name) for name in ("rating", "low", "high")}
                for each in self._estimates
                if "error" not in each
            ],
            "estimate": self._estimates[-1] if self._estimates else None,
        }


class Show:
    """Two agents, each a whole team, play for a spectator."""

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
            # On the agents' scale, to compare with their measured ratings.
            self._estimates[seat] = live_estimate(
                self._workspace, self._game, so_far, zero_shot=True
            )
