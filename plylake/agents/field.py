"""Agents that are ready to play, whatever they are made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from plylake.rules.interface import Game
from plylake.rules.lockstep import Turn, play_out
from plylake.rules.records import GameRecords
from plylake.rules.replay import Steps
from plylake.support.chance import offshoots


@dataclass(frozen=True)
class Field:
    """A league's agents, ready to play."""

    names: Sequence[str]
    play: Callable[[np.ndarray, np.ndarray], Steps]  # from lineups [game, seat] and seeds [game]
    choose: Callable[[np.ndarray, Turn], np.ndarray]  # one move, from each game's mover
    games_per_task: int
    opening: int = 0  # plies that chance plays, and nobody is judged by
    finish: Callable[[GameRecords], GameRecords] = lambda records: records


class Chooser(Protocol):
    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray: ...


def by_mover(game: Game, players: Sequence[Chooser], movers: np.ndarray, turn: Turn) -> np.ndarray:
    """Each player chooses in all its games at once."""
    actions, order = np.empty(len(movers), int), np.argsort(movers, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(movers[order])) + 1):
        # Both legs of a match have one seed, but their players must not lapse together.
        own_seeds = offshoots(turn.seeds[own], mover := int(movers[own[0]]))
        actions[own] = players[mover].choose(game, turn.states[own], own_seeds)
    return actions


def in_lockstep(
    game: Game,
    choose: Callable[[np.ndarray, Turn], np.ndarray],
    lineups: np.ndarray,
    seeds: np.ndarray,
    *,
    opening: int = 0,
    most_steps: int | None = None,
) -> Steps:
    """Play one game for each row of `lineups` [game, seat], after `opening` random plies."""

    def in_turn(turn: Turn) -> np.ndarray:
        return choose(lineups[turn.games, turn.states["actor"]], turn)

    actions, lengths, _ = play_out(
        game, seeds, in_turn, random_steps=opening, most_steps=most_steps
    )
    return Steps.of_lengths(actions, lengths)


def joined(game: Game, hosts: Field, guests: Field) -> Field:
    """The guests come after the hosts, and play from the hosts' openings."""

    def choose(movers: np.ndarray, turn: Turn) -> np.ndarray:
        actions, is_host = np.empty(len(movers), int), movers < len(hosts.names)
        for field, rows, first in ((hosts, is_host, 0), (guests, ~is_host, len(hosts.names))):
            if rows.any():
                actions[rows] = field.choose(movers[rows] - first, turn.where(rows))
        return actions

    play = partial(in_lockstep, game, choose, opening=hosts.opening)
    return Field([*hosts.names, *guests.names], play, choose, guests.games_per_task, hosts.opening)
