"""The dials of `policy.py` on arrays, for agents whose values come from outside a kernel."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from plylake.agents.field import Field, in_lockstep
from plylake.agents.policy import Policies
from plylake.rules.engine import Options
from plylake.rules.interface import NO_ACTION, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import Turn
from plylake.search.network import Network
from plylake.search.rave import search
from plylake.support.chance import lots, offshoots

# From positions and their movers' dials to each option's value. All NaN gives the game up.
Valuer = Callable[[np.ndarray, np.ndarray, Options], np.ndarray]


def choose(
    game: Game, policies: Policies, value: Valuer, movers: np.ndarray, turn: Turn
) -> np.ndarray:
    engine = engine_of(game)
    options, dials = engine.options(turn.states), policies.dials[movers]
    own = dials[options.position]
    # Both legs of a match may have one seed, but their players must not err together.
    seeds = offshoots(turn.seeds, movers)
    values = value(turn.states, dials, options)
    gives_up = options.total(~np.isnan(values)) == 0
    tastes = policies.tastes[movers[options.position]]
    facts = engine.measure(turn.states[options.position], options.actions).values()
    bias = np.zeros(len(values)) + sum(map(np.multiply, tastes.T, facts))
    bias += own["quirk"] * (2 * lots(offshoots(own["identity"], options.actions)) - 1)
    noise = -np.log(-np.log(lots(offshoots(seeds[options.position], options.actions + 1))))
    liked = options.best(np.nan_to_num(values, nan=-np.inf) + bias + own["temperature"] * noise)
    lapses = lots(offshoots(seeds, 0)) < dials["lapse"]
    chosen = np.where(lapses, options.drawn(lots(seeds)), liked)
    return np.where(gives_up, NO_ACTION, options.actions[chosen])


def field_of(
    game: Game, value: Valuer, names: Sequence[str], policies: Policies, games_per_task: int
) -> Field:
    chooser = partial(choose, game, policies, value)
    return Field(names, partial(in_lockstep, game, chooser), chooser, games_per_task)


def _by_playouts(game: Game, states: np.ndarray, dials: np.ndarray, options: Options) -> np.ndarray:
    # A position's key alone would give every agent the judge's own playouts.
    return search(game, states, options, dials["playouts"], dials["identity"])[0]


def tree_searchers(game: Game) -> Callable[[Sequence[str], Policies], Field]:
    return partial(field_of, game, partial(_by_playouts, game), games_per_task=5)


def by_networks(game: Game, snapshots: Sequence[Network]) -> Valuer:
    def value(states: np.ndarray, dials: np.ndarray, options: Options) -> np.ndarray:
        values = np.empty(len(options.actions))
        for snapshot in np.unique(dials["snapshot"]):
            uses = dials["snapshot"] == snapshot
            choices = engine_of(game).choices(states[uses])
            values[uses[options.position]] = snapshots[snapshot].values(choices)
        return values * (game.stake or 1)

    return value
