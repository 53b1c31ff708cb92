"""Many games advanced together, a step at a time, on an engine."""

from collections.abc import Callable
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from plylake.rules.engine import Engine
from plylake.rules.interface import CHANCE, NO_ACTION, OVER, Game, endless
from plylake.rules.kernel_engine import engine_of
from plylake.support.chance import lots, offshoots


class Turn(NamedTuple):
    """The games in which a seat is to choose."""

    games: np.ndarray
    states: np.ndarray
    seeds: np.ndarray  # one for each game and step, for the chooser's own random numbers

    def where(self, rows: np.ndarray) -> "Turn":
        return Turn(self.games[rows], self.states[rows], self.seeds[rows])


class Outcome(NamedTuple):
    actions: np.ndarray  # all the games' steps, end to end
    lengths: np.ndarray  # [game]
    payoffs: np.ndarray  # [game, seat]


def play_out(
    game: Game,
    seeds: np.ndarray,
    choose: Callable[[Turn], np.ndarray] | None = None,
    *,
    random_steps: int = 0,
    most_steps: int | None = None,
) -> Outcome:
    """Play a game from each seed. After `random_steps`, seats act by `choose` if there is one.

    Games with one seed get the same opening, cards and dice, whatever is chosen in them. A game
    stops unfinished, with no payoffs, after `most_steps` or if `choose` gives NO_ACTION.
    """
    engine, seeds = engine_of(game), np.asarray(seeds, np.uint64)
    states, live = np.repeat(game.start(), len(seeds)), np.arange(len(seeds))
    payoffs, played, owners = np.full((len(seeds), game.seats), np.nan), [], []
    for step in islice(count(), most_steps):
        if step == game.max_steps:
            raise endless(game.name, step)
        own_seeds, actions = offshoots(seeds[live], step), np.empty(len(live), np.int64)
        drawn = (states["actor"] == CHANCE) | (step < random_steps or choose is None)
        if drawn.any():
            options = engine.options(states[drawn])
            actions[drawn] = options.actions[options.drawn(lots(own_seeds[drawn]))]
        if choose and not drawn.all():
            actions[~drawn] = choose(Turn(live[~drawn], states[~drawn], own_seeds[~drawn]))
        if (stopped := actions == NO_ACTION).any():
            states, live, actions = states[~stopped], live[~stopped], actions[~stopped]
        played.append(actions)
        owners.append(live)
        states = engine.play(states, actions)
        if (over := states["actor"] == OVER).any():
            payoffs[live[over]] = engine.payoffs(states[over])
            states, live = states[~over], live[~over]
        if not len(live):
            break
    owner = np.concatenate(owners)
    in_order = np.concatenate(played)[np.argsort(owner, kind="stable")]
    return Outcome(in_order, np.bincount(owner), payoffs)


def _wins(engine: Engine, states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    return (states["actor"] == OVER) & (engine.payoffs(states)[np.arange(len(states)), seats] > 0)


def _rival_can_win(engine: Engine, states: np.ndarray, movers: np.ndarray) -> np.ndarray:
    options = engine.options(states)
    actors = states["actor"][options.position]
    wins = _wins(engine, engine.play(states[options.position], options.actions), actors)
    return options.total(wins & (actors != movers[options.position])) > 0


def tactics(
    engine: Engine, states: np.ndarray, played: np.ndarray, *, every_reply: bool
) -> dict[str, np.ndarray]:
    """The two-ply facts of moves by two seats. `could_give_win` needs `every_reply`."""
    options = engine.options(states)
    after = engine.play(states[options.position], options.actions)
    movers = states["actor"][options.position]
    chosen = options.first(options.actions == played[options.position])
    wins = _wins(engine, after, movers)
    facts = {
        "n_legal": options.counts.astype(np.int16),
        "had_win": options.total(wins) > 0,
        "took_win": wins[chosen],
    }
    if not every_reply:
        return {**facts, "gave_win": _rival_can_win(engine, after[chosen], movers[chosen])}
    gives = _rival_can_win(engine, after, movers)
    return {**facts, "could_give_win": options.total(gives) > 0, "gave_win": gives[chosen]}
