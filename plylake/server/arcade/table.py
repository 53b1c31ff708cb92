"""The tables at which a person plays or watches. Only a person's finished games are stored."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

import polars as pl

from plylake.ingest.given import GivenGame, GivenMove, GivenSeat
from plylake.ingest.namespaces import TYPED, namespace_of
from plylake.rules.interface import Game
from plylake.server.arcade.match import Json, Match, Stint, options_of
from plylake.server.arcade.opponents import Opponent
from plylake.server.arcade.readings import Readings
from plylake.server.recording import record
from plylake.skill.careers import careers_in
from plylake.skill.estimator import serving_model
from plylake.support.errors import Conflict, PlylakeError
from plylake.support.names import normalise
from plylake.warehouse.register import Directory
from plylake.warehouse.workspace import Workspace

SOURCE = TYPED  # its own namespace too, since anybody may type any name
AGENT = "agent:"


def _player_id(workspace: Workspace, game: Game, name: str) -> int:
    namespace = namespace_of(workspace, game.name, SOURCE) or SOURCE
    return Directory(workspace).player_ids(namespace, name, source=SOURCE)[0]


def _earlier(workspace: Workspace, game: Game, name: str) -> list[Stint]:
    try:
        model = serving_model(workspace, game.name)
    except PlylakeError:  # the live estimate will say why
        return []
    player = _player_id(workspace, game, name)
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
        self._readings, self._round = Readings(workspace, game), 0
        for stint in _earlier(workspace, game, name):
            self._readings.add(stint)
        self._begin(seat)
        self._readings.read(self._match.stint(seat))

    def _begin(self, seat: int) -> None:
        self._seat, self._match = seat, Match(self.game, [seat])
        self._id, self._began = secrets.token_hex(8), datetime.now(UTC)
        self._resigned, self._round = False, self._round + 1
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

    def store(self) -> None:
        """Safe to repeat, as it must be if the lake was busy. A game needs a move of theirs."""
        if not self.is_over or self._stored or not self._match.has_moved(self._seat):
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
        self._stored = {
            "source": SOURCE,
            "game_id": str(game_id),
            "player_id": str(_player_id(self.workspace, self.game, self._name)),
            "is_barred": status == "barred",
        }

    def check(self, round_no: int) -> None:
        """That an order is meant for this game."""
        if round_no != self._round:
            raise Conflict("That game has ended in another tab, and this is the next one.")

    def move(self, ply: int, action: int, think_ms: int | None) -> None:
        if self.is_over or ply != len(self._match.frames) - 1:
            raise Conflict("The game is over." if self.is_over else "The game has moved on.")
        self._match.play(action, think_ms)
        self._run_on()
        self._readings.read(self._match.stint(self._seat))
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
        self._readings.add(self._match.stint(self._seat))
        self._begin((self._seat + 1) % self.game.seats)

    def view(self) -> Json:
        return {
            "game": self.game.name,
            "name": self._name,
            "seat": self._seat,
            "round": self._round,
            "opponent": asdict(self._opponent.rung),
            "frames": list(self._match.frames),
            "options": [] if self.is_over else options_of(self.game, self._match.states),
            "may_resign": self.game.stake in (None, self.game.win_payoff),
            "resigned": self._resigned,
            "stored": self._stored,
            "is_over": self.is_over,
            "reading": self._readings.view(),
        }


class Show:
    """Two agents, each a whole team, play for a spectator."""

    def __init__(self, workspace: Workspace, game: Game, agents: Sequence[Opponent]) -> None:
        self._game, self._agents, self.match = game, agents, Match(game, ())
        # On the agents' scale, to compare with their measured ratings.
        self._readings = [Readings(workspace, game, zero_shot=True) for _ in agents]

    def view(self) -> Json:
        frames, readings = self.match.frames, [each.view() for each in self._readings]
        return {"ply": len(frames) - 1, "frame": frames[-1], "readings": readings}

    def step(self) -> None:
        """One move, or after the last, a new game."""
        match, mover = self.match, self.match.actor
        if match.is_over:
            for seat, readings in enumerate(self._readings):
                readings.add(match.stint(seat))
            self.match = Match(self._game, ())
            return
        # As in their league, or networks would play the same game every time.
        if len(match.frames) <= min(each.field.opening for each in self._agents):
            match.play(secrets.choice(match.legal))
        else:
            match.let_play(self._agents[self._game.teams[mover]])
        for seat, readings in enumerate(self._readings):  # a team is read by its first seat
            if match.is_over or (seat == mover and not self._game.has_secrets):
                readings.read(match.stint(seat))
