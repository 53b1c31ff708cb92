"""A ladder of dials: agents with flaws, on patterns, on networks or on a game's own values."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plylake.agents import flaws, policy, roster
from plylake.agents.field import Field
from plylake.ladders import league
from plylake.ladders.league import play_league
from plylake.rules.interface import Game
from plylake.rules.registry import spec_of
from plylake.search.network import Network
from plylake.search.polish import polished, untrained
from plylake.search.selfplay import train_evaluator
from plylake.search.weights import load_arrays, load_weights, save_weights
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.workspace import Workspace

ROSTER = "rungs.npz"
_NO_WEIGHTS = np.empty((0, 0), np.int16)
_TRAINING = "Training the rungs by self-play"


class Size(NamedTuple):
    agents: int
    games: int  # by each
    training_games: int

    def settings(self, seed: int) -> dict[str, int]:
        """Those that a ladder must keep to when it is extended."""
        return {"agents": self.agents, "training_games": self.training_games, "seed": seed}


class DialLadder(NamedTuple):
    roster: str  # the file that lists its agents
    size: Size  # the usual one
    # Makes the agents if need be, and plays what is missing of the league of this name and seed.
    play: Callable[[Workspace, Game, str, Size, int], None]
    field: Callable[[Game, Path], Field]  # from a ladder's folder


def _training_run(seed: int) -> str:
    return f"rungs/{seed}"


def _evaluators(game: Game, games: int, seed: int) -> np.ndarray:
    if game.patterns is None:
        return _NO_WEIGHTS
    with progress.task(_TRAINING, games) as advance:
        snapshots = roster.snapshot_games(games)
        run = _training_run(seed)
        return np.stack(list(train_evaluator(game, run=run, snapshots=snapshots, advance=advance)))


def network_in(folder: Path, snapshot: int) -> Path:
    return folder / f"network-{snapshot}.npz"


def _train_networks(game: Game, folder: Path, games: int, seed: int) -> None:
    paths = [network_in(folder, number) for number in range(roster.SNAPSHOTS)]
    if not all(map(Path.exists, paths)):
        run, snapshots = _training_run(seed), roster.snapshot_games(games)
        with progress.task(_TRAINING, games) as advance:
            made = polished(
                game, untrained(game, run), run=run, snapshots=snapshots, advance=advance
            )
            for path, network in zip(paths, made, strict=True):
                network.save(path, {})


class Roster(NamedTuple):
    agents: list[roster.Agent]
    weights: np.ndarray  # [snapshot, weight], in a game with patterns
    settings: dict[str, int]

    def save(self, folder: Path) -> None:
        about = {"settings": self.settings, "agents": list(map(asdict, self.agents))}
        save_weights(folder / ROSTER, self.weights, about)

    @classmethod
    def load(cls, game: Game, folder: Path) -> "Roster":
        path = folder / ROSTER
        weights, about = (
            load_weights(game, path) if game.patterns else (_NO_WEIGHTS, load_arrays(path)[1])
        )
        return cls([roster.Agent(**each) for each in about["agents"]], weights, about["settings"])


def stored_field(game: Game, folder: Path) -> Field:
    agents, weights, settings = Roster.load(game, folder)
    names = [agent.name for agent in agents]
    policies = roster.make_policies(game, agents, weights, seed=settings["seed"])
    if game.patterns:
        in_kernels = (
            partial(policy.play_games, game, policies),
            partial(policy.choose, game, policies),
        )
        return Field(names, *in_kernels, games_per_task=50)
    if own := spec_of(game.name).dial_agents:
        return own(game)(names, policies)
    used = range(policies.dials["snapshot"].max() + 1)
    value = flaws.by_networks(game, [Network.load(game, network_in(folder, x))[0] for x in used])
    return flaws.field_of(game, value, names, policies, games_per_task=300)


def _keep_to_rules(game: Game, folder: Path) -> None:
    """Games under two versions of the rules would be rated as one league."""
    if not (path := folder / "rules_version.txt").exists():
        with replacing(path) as draft:
            draft.write_text(str(game.version))
    if (played_by := path.read_text()) != str(game.version):
        raise PlylakeError(
            f"The ladder {folder.name!r} played by version {played_by} of the rules, and "
            f"{game.version} is installed. Run `plylake remove {folder.name}`, or give --name."
        )


def play_dials(workspace: Workspace, game: Game, name: str, size: Size, seed: int) -> None:
    if own := spec_of(game.name).dial_agents:
        own(game)  # it may refuse, and nothing is stored yet
    folder, settings = workspace.ladder(game.name, name), size.settings(seed)
    if not (folder / ROSTER).exists():
        league.refuse_orphans(workspace, game, name, folder / ROSTER)
        agents = roster.draw_agents(roster.ranges_of(game), size.agents, seed=seed)
        Roster(agents, _evaluators(game, size.training_games, seed), settings).save(folder)
    agents, _, made_with = Roster.load(game, folder)
    league.check_settings(name, made_with, settings)
    _keep_to_rules(game, folder)
    if game.view and not game.patterns:
        _train_networks(game, folder, size.training_games, seed)
    field = stored_field(game, folder)
    rounds = size.games // league.GAMES_PER_ROUND
    # Where there are dice, a pair's two games share them.
    fixtures = league.schedule(len(agents), rounds, seed=seed, duplicate=game.has_luck)
    players = league.players_of(field.names, agents, [_training_run(seed)] * len(agents))
    play_league(workspace, game, name, field, players, fixtures)


def dial_ladder(game: Game) -> DialLadder | None:
    spec = spec_of(game.name)
    if spec.dial_ladder:
        return spec.dial_ladder()
    if (ranges := spec.ranges) is None:
        return None
    size = Size(ranges.agents, ranges.games, ranges.training_games)
    return DialLadder(ROSTER, size, play_dials, stored_field)
