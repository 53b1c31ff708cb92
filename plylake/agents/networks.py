"""Agents that play by a network's values: five kinds of ladder, and picking rungs among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from plylake.agents.field import Field, by_mover, in_lockstep
from plylake.agents.training.runs import CHECKPOINTS, Run, profile_of
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.registry import spec_of
from plylake.search.network import Network
from plylake.support.chance import lots, offshoots, seed_of

RUNGS = 6
MOVES_PER_TASK = 60_000
BYTES_PER_TASK = 2**27  # of the positions in its games, which replay holds all at once


@dataclass(frozen=True)
class NetworkPolicy:
    network: Network
    lapse: float = 0  # chance of a random move
    temperature: float = 0  # softmax noise, on values from -1 to 1
    visible: np.ndarray | None = None  # [row, column] False in a blind spot

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        choices = engine_of(game).choices(states)
        options = choices.options
        if self.visible is not None:
            choices = choices._replace(views=choices.views * self.visible[:, :, None])
        values = self.network.values(choices)
        # Moves into a blind spot all look alike, and the least noise keeps the first from winning.
        if temperature := max(self.temperature, 0 if self.visible is None else 1e-4):
            draws = lots(offshoots(seeds[options.position], options.actions + 1))
            values = values - temperature * np.log(-np.log(draws))
        lapses = lots(offshoots(seeds, 0)) < self.lapse
        return options.actions[np.where(lapses, options.drawn(lots(seeds)), options.best(values))]


def blind_spot(game: Game, cells: int, seed: int) -> np.ndarray:
    """[row, column] False in the `cells` nearest to a point on the board that the seed picks."""
    assert game.view is not None
    rows, columns = np.indices(board := game.view.shape[:2])
    row, column = np.random.default_rng(seed).random(2) * (np.array(board) - 1)
    nearness = np.hypot(rows - row, columns - column).ravel().argsort().argsort()
    return (nearness >= cells).reshape(board)


@dataclass(frozen=True)
class Contestant:
    name: str
    family: str
    training_run: str  # the self-play that it goes back to
    network: str  # a file, from the folder of the game's ladders
    dials: dict[str, float]  # `run` and `level` are its place; the level rises with its strength

    @property
    def kind(self) -> str:
        return self.name.partition("-")[0]


def checkpoints(
    game: Game, root: Path, run: Run, number: int, kind: str, family: str
) -> list[Contestant]:
    return [
        Contestant(
            f"{kind}-{number}-{level:02}",
            family,
            run.name,
            run.checkpoint(level).relative_to(root).as_posix(),
            {"run": number, "level": level, "training_games": games},
        )
        for level, games in enumerate(run.schedule(profile_of(game)))
    ]


def handicapped(game: Game, teacher: Contestant) -> list[Contestant]:
    """The teacher under each handicap, from playing at random up to having none."""
    assert game.view is not None
    severity = np.linspace(1, 0, CHECKPOINTS)
    settings = {
        "lapse": severity**1.5,
        "temperature": np.append(np.geomspace(4, 0.03, CHECKPOINTS - 1), 0),
        "blind_spot": np.rint(np.prod(game.view.shape[:2]) * severity**1.5),
    }
    run = int(teacher.dials["run"])
    return [
        replace(
            teacher,
            name=f"{kind}-{run}-{level:02}",
            family=kind,
            dials={"run": run, "level": level, kind: round(float(setting), 4)},
        )
        for kind, levels in settings.items()
        for level, setting in enumerate(levels)
    ]


def pick_rungs(agents: Sequence[Contestant], ratings: Mapping[str, float]) -> list[Contestant]:
    """For each kind and run, the agents nearest to six evenly spaced ratings.

    The ratings span what every kind reaches, on average over its runs.
    """

    def line_of(agent: Contestant) -> tuple[str, float]:
        return agent.kind, agent.dials["run"]

    lines = {key: list(line) for key, line in groupby(sorted(agents, key=line_of), line_of)}
    measured = {key: np.array([ratings[each.name] for each in line]) for key, line in lines.items()}
    reaches = [
        np.mean([(measured[key].min(), measured[key].max()) for key in keys], axis=0)
        for _, keys in groupby(lines, lambda key: key[0])
    ]
    targets = np.linspace(np.max(reaches, axis=0)[0], np.min(reaches, axis=0)[1], RUNGS)
    picked = []
    for key, line in lines.items():
        _, nearest = linear_sum_assignment((targets[:, None] - measured[key]) ** 2)
        for rung, index in enumerate(nearest, 1):
            picked.append(replace(line[index], dials={**line[index].dials, "rung": rung}))
    return picked


def field_of(game: Game, root: Path, agents: Sequence[Contestant]) -> Field:
    network = cache(lambda file: Network.load(game, root / file)[0])

    def policy(agent: Contestant) -> NetworkPolicy:
        dials, spot = agent.dials, seed_of("blind spot", agent.training_run)
        cells = int(dials.get("blind_spot", 0))
        return NetworkPolicy(
            network(agent.network),
            dials.get("lapse", 0),
            dials.get("temperature", 0),
            blind_spot(game, cells, spot) if cells else None,
        )

    profile = profile_of(game)
    moves = min(MOVES_PER_TASK, BYTES_PER_TASK // game.state.itemsize)
    policies, names = list(map(policy, agents)), [agent.name for agent in agents]
    player = spec_of(game.name).network_player
    choose = partial(by_mover, game, list(map(player, policies)) if player else policies)
    play = partial(in_lockstep, game, choose, opening=profile.opening)
    return Field(names, play, choose, moves // profile.moves + 1, profile.opening)
