"""The moves of requested games, as arrays.

An estimate of a game or two would spend most of its time on making the lake's tables, with all that
those have for scores, teams and telemetry. A request that states no more than who played which
moves, and when, needs none of that.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from plylake.ingest.given import GivenGame, GivenMove, GivenSeat
from plylake.ingest.movetext import closing_pattern
from plylake.rules.interface import Game
from plylake.rules.record_replay import chance_before_each_move, code_of
from plylake.rules.replay import FINISHED, Steps, replay
from plylake.support.names import normalise, straightened
from plylake.warehouse.redaction import SEAL

MOST_STEPS = 1000  # in a request, so that a group of them is still few moves

_NOBODY = GivenSeat()


class Question(NamedTuple):
    games: Sequence[GivenGame]
    player: str | None


@dataclass
class Career:
    """The moves of one player of one question that are to be observed, in order."""

    question: int
    name: str
    player_id: int
    rows: list[int] = field(default_factory=list)
    game_nos: list[int] = field(default_factory=list)  # [row]


def _codes(rules: Game, game: GivenGame) -> list[int]:
    """Raises ValueError for anything but moves and their times."""
    if isinstance(game.moves, str):
        if len(game.moves) > 10 * MOST_STEPS or re.search(closing_pattern(rules), game.moves):
            raise ValueError
        return rules.parse(game.moves)
    codes = []
    for move in game.moves:
        if isinstance(move, GivenMove) and (move.telemetry or move.seat is not None):
            raise ValueError
        codes.append(code_of(rules, move if isinstance(move, str) else move.move or ""))
    return codes


def _names(row: int, game: GivenGame, rules: Game) -> list[str]:
    seats = enumerate(game.seats or [_NOBODY] * rules.seats)
    return [seat.player or f"{row + 1}:{number}" for number, seat in seats]


def _plain_codes(rules: Game, question: Question) -> list[list[int]] | None:
    """Each game's, if each spelling is one player and nothing but the rules can refuse them."""
    who, ids = set(), [game.id for game in question.games if game.id]
    for row, game in enumerate(question.games):
        seats = game.seats or [_NOBODY] * rules.seats
        if game.setup is not None or game.tags or len(seats) != rules.seats:
            return None
        if any(seat.telemetry or seat.quit for seat in seats):
            return None
        who |= set(zip(_names(row, game, rules), (seat.agent for seat in seats), strict=True))
    names = {name for name, _ in who}
    if (
        len({normalise(straightened(name), "") for name in names}) < len(who)
        or any(name.startswith(SEAL) for name in names)
        or question.player not in (None, *names)
        or len(set(ids)) < len(ids)
    ):
        return None
    try:
        codes = [_codes(rules, game) for game in question.games]
    except ValueError:
        return None
    return codes if sum(map(len, codes)) <= MOST_STEPS else None


def _may_contradict(seats: Sequence[GivenSeat], payoffs: np.ndarray) -> bool:
    """Whether the result that is stated may be another than the board's, which gets a warning."""
    return any(
        (seat.payoff, seat.place) != (None, None)
        or (seat.score is not None and np.sign(seat.score - 0.5) != np.sign(payoff))
        for seat, payoff in zip(seats, payoffs, strict=False)
    )


class RequestedMoves:
    """Of those of the questions that are plain and legal. A game's `game_id` is its place here."""

    def __init__(self, rules: Game, questions: Sequence[Question]) -> None:
        self.rules, self._questions = rules, questions
        self._games: list[GivenGame] = []
        self._firsts: dict[int, int] = {}  # each plain question's first game
        codes: list[list[int]] = []
        for place, question in enumerate(questions):
            if own := _plain_codes(rules, question):
                self._firsts[place] = len(codes)
                self._games += question.games
                codes += own
        self._replayed = replayed = replay(rules, given := Steps.of_lists(codes))
        self._timed = {
            at: move
            for game, first in zip(self._games, given.offsets.tolist(), strict=False)
            if isinstance(game.moves, list)
            for at, move in enumerate(game.moves, first)
            if isinstance(move, GivenMove)
        }
        seated = replayed.by_a_seat
        self.positions, self.actions = replayed.states[seated], replayed.steps.actions[seated]
        self.game_ids = replayed.steps.game_of_step[seated]
        self._starts = np.searchsorted(self.game_ids, np.arange(len(codes) + 1))
        self.plies = np.arange(len(self.actions)) - self._starts[self.game_ids]
        self.seats: list[int] = self.positions["actor"].tolist()
        self.notations = list(map(rules.notation, replayed.written[seated].tolist()))
        self._kinds = list(map(rules.kind, self.actions.tolist()))
        self.move_nos: list[int | None] = []
        self._stints: dict[tuple[int, int], list[int]] = {}  # the rows that a seat chose
        steps = self.game_ids.tolist(), self.seats, self._kinds, replayed.forced_pass[seated]
        for row, (game, seat, kind, is_forced) in enumerate(zip(*steps, strict=True)):
            if is_chosen := kind != "cube" and not is_forced:
                (stint := self._stints.setdefault((game, seat), [])).append(row)
            self.move_nos.append(len(stint) if is_chosen else None)

    def _is_sound(self, game: int) -> bool:
        ending, seats = self._replayed.endings[game], self._games[game].seats
        return game not in self._replayed.faults and not (
            ending == FINISHED and _may_contradict(seats, self._replayed.payoffs[game])
        )

    @cached_property
    def _players(self) -> dict[tuple[int, int], tuple[str, int]]:
        """Of each game and seat, the name and a number for it."""
        numbers, players = dict[tuple[int, str], int](), {}
        for place, first in self._firsts.items():
            for row, game in enumerate(self._questions[place].games):
                for seat, name in enumerate(_names(row, game, self.rules)):
                    players[first + row, seat] = (
                        name,
                        numbers.setdefault((place, name), len(numbers)),
                    )
        return players

    def careers(self, most_moves: int, most_games: int) -> Iterator[Career]:
        """A question's come together, in the order of their first moves in it."""
        for place, first in self._firsts.items():
            games, asked = self._questions[place]
            if not all(map(self._is_sound, own := range(first, first + len(games)))):
                continue
            careers, played = dict[str, Career](), dict[str, set[int]]()
            for game in sorted(own, key=lambda x: self._games[x].played_at or datetime.max):
                for seat in range(self.rules.seats):
                    name, number = self._players[game, seat]
                    if asked not in (None, name) or not (rows := self._stints.get((game, seat))):
                        continue
                    career = careers.setdefault(name, Career(place, name, number))
                    played.setdefault(name, set()).add(game)
                    if (game_no := len(played[name])) <= most_games:
                        career.rows += (rows := rows[: most_moves - len(career.rows)])
                        career.game_nos += [game_no] * len(rows)
            yield from sorted(careers.values(), key=lambda each: min(each.rows))

    @cached_property
    def table(self) -> dict[str, list[Any]]:
        """The columns of the lake's `moves`."""
        seats = list(zip(self.game_ids.tolist(), self.seats, strict=True))
        columns: dict[str, list[Any]] = {
            "game_id": self.game_ids.tolist(),
            "ply": self.plies.tolist(),
            "seat": self.seats,
            "player_id": [self._players[each][1] for each in seats],
            "is_agent": [bool(x := self._games[game].seats) and x[n].agent for game, n in seats],
            "move_no": self.move_nos,
            "action": self.actions.tolist(),
            "kind": self._kinds,
            "notation": self.notations,
        }
        if not self._replayed.by_a_seat.all():
            columns["chance"] = chance_before_each_move(self._replayed).to_list()
        if self._timed:
            given = self._replayed.given[self._replayed.by_a_seat].tolist()
            for name in ("think_ms", "clock_ms"):
                columns[name] = [getattr(self._timed.get(x), name, None) for x in given]
        return columns
