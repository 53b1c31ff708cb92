"""The dials of `policy.py` on arrays, for agents whose values come from outside a kernel."""

from collections.abc import Callable, Sequence

import numpy as np

from plylake.agents.policy import Policies
from plylake.rules.engine import Options
from plylake.rules.interface import NO_ACTION, Game
from plylake.rules.kernel_engine import KernelEngine
from plylake.rules.lockstep import Turn
from plylake.search.network import Network
from plylake.support.chance import lots, offshoots

# From positions and their movers' dials to each option's value. All NaN gives the game up.
Valuer = Callable[[np.ndarray, np.ndarray, Options], np.ndarray]


def choose(
    game: Game, policies: Policies, value: Valuer, movers: np.ndarray, turn: Turn
) -> np.ndarray:
    engine = KernelEngine(game)
    options, dials = engine.options(turn.states), policies.dials[movers]
    own = dials[options.position]
    # Both legs of a match may have one seed, but their players must not err together.
    seeds = offshoots(turn.seeds, movers)
    values = value(turn.states, dials, options)
    gives_up = options.total(~np.isnan(values)) == 0
    tastes = policies.tastes[movers[options.position]]
    bias = (tastes * engine.measure(turn.states, options)).sum(axis=1)
    bias += own["quirk"] * (2 * lots(offshoots(own["identity"], options.actions)) - 1)
    noise = -np.log(-np.log(lots(offshoots(seeds[options.position], options.actions + 1))))
    liked = options.best(np.nan_to_num(values, nan=-np.inf) + bias + own["temperature"] * noise)
    lapses = lots(offshoots(seeds, 0)) < dials["lapse"]
    chosen = np.where(lapses, options.drawn(lots(seeds)), liked)
    return np.where(gives_up, NO_ACTION, options.actions[chosen])


def by_networks(game: Game, snapshots: Sequence[Network]) -> Valuer:
    def value(states: np.ndarray, dials: np.ndarray, options: Options) -> np.ndarray:
        values = np.empty(len(options.actions))
        for snapshot in np.unique(dials["snapshot"]):
            uses = dials["snapshot"] == snapshot
            choices = KernelEngine(game).choices(states[uses])
            values[uses[options.position]] = snapshots[snapshot].values(choices)
        return values * (game.stake or 1)

    return value
