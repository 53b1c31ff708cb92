"""Who is on a ladder: agents whose dials are drawn independently, each with a style of its own.

Every agent has a little of every flaw. Its family names the one that it may have a lot of, so
holding a family out asks whether a model can read a kind of weakness that it never saw.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from plylake.agents.policy import DIALS, Policies
from plylake.agents.settings import Ranges
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.plain.engine import PlainEngine
from plylake.rules.playout import random_games
from plylake.rules.registry import spec_of
from plylake.rules.replay import replay
from plylake.support.chance import seed_of

SNAPSHOTS = 10
FIRST_SNAPSHOT_GAMES = 500

# Each flaw runs from 0 to 1. Outside its family it stays below MILD.
MILD = 0.35
MIXED = 0.7


@dataclass(frozen=True)
class Agent:
    name: str
    family: str
    dials: dict[str, float]


def ranges_of(game: Game) -> Ranges:
    ranges = spec_of(game.name).ranges or Ranges()
    if isinstance(game.adapter, PlainEngine) and not ranges.most_playouts:
        return replace(ranges, most_playouts=game.adapter.playouts)
    return ranges


def snapshot_games(training_games: int) -> list[int]:
    """After how many games of self-play each snapshot is taken."""
    first = min(FIRST_SNAPSHOT_GAMES, training_games)
    return [round(games) for games in np.geomspace(first, training_games, SNAPSHOTS)]


def _draw_dials(ranges: Ranges, family: str, random: Callable[[], float]) -> dict[str, float]:
    flaw = {
        name: random() * (1 if name == family else MIXED if family == "mixed" else MILD)
        for name in ranges.flaws
    }
    # No agent is free of noise. Rungs and judge learn alike and share tastes among near-equal
    # moves, so a noiseless rung would teach a model that small losses matter. For people they
    # do not.
    dials = {
        "temperature": round(ranges.unit * (0.6 + 5 * flaw["noisy"] ** 2), 5),
        "lapse": round(0.25 * flaw["careless"] ** 3, 4),
        "greed": round(ranges.unit * 1.5 * flaw.get("greedy", 0) ** 2, 5),
        "style": round(ranges.unit * (0.3 + 5 * flaw["quirky"] ** 2), 5),
    }
    if "untrained" in flaw:
        dials["snapshot"] = SNAPSHOTS - 1 - int(flaw["untrained"] * SNAPSHOTS)
    if "inattentive" in flaw:
        dials["oversight"] = round(0.6 * flaw["inattentive"] ** 2, 4)
    return dials


def _draw_search(ranges: Ranges, rng: np.random.Generator) -> dict[str, float]:
    if ranges.most_playouts:
        # A search's error falls with the root of its playouts, so this spaces the agents evenly.
        return {"playouts": 1 + int(ranges.most_playouts * rng.random() ** 2)}
    depth = int(rng.integers(1, ranges.most_depth + 1))
    return {"depth": depth, "exact_from": int(rng.integers(depth, ranges.most_exact + 1))}


def draw_agents(ranges: Ranges, count: int, *, seed: int) -> list[Agent]:
    agents, families = [], (*ranges.flaws, "mixed")
    for number in range(count):
        rng = np.random.default_rng(seed_of("agent", seed, number))
        family = families[number % len(families)]
        dials = {**_draw_search(ranges, rng), **_draw_dials(ranges, family, rng.random)}
        agents.append(Agent(f"{family}-{number:03}", family, dials))
    return agents


def _fact_spreads(game: Game) -> np.ndarray:
    """Each fact's standard deviation in random play, which puts tastes on one scale."""
    if not game.facts:
        return np.empty(0)
    games = replay(game, random_games(game, 200))
    seated = games.by_a_seat
    facts = engine_of(game).measure(games.states[seated], games.steps.actions[seated])
    return np.array([facts[name].std() or 1.0 for name in game.facts])


def make_policies(
    game: Game, agents: Sequence[Agent], snapshots: np.ndarray, *, seed: int
) -> Policies:
    ranges, dials = ranges_of(game), np.zeros(len(agents), DIALS)
    dials["urgency"] = ranges.urgency
    tastes = np.empty((len(agents), len(game.facts)))
    for row, agent in enumerate(agents):
        for name in agent.dials.keys() & set(DIALS.names or ()):
            dials[name][row] = agent.dials[name]
        identity = seed_of("style", seed, agent.name)
        dials["identity"][row], dials["quirk"][row] = identity, agent.dials["style"]
        direction = np.random.default_rng(identity).normal(size=len(game.facts))
        tastes[row] = agent.dials["style"] * direction / np.linalg.norm(direction)
    lures = np.outer(dials["greed"], [ranges.lures.get(name, 0) for name in game.facts])
    return Policies(dials, tastes / _fact_spreads(game) + lures, snapshots)
