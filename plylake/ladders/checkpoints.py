"""Leagues of networks, and the ladder that self-play's checkpoints make."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from plylake.agents import ladder_kinds, league
from plylake.agents.ladder_kinds import Contestant
from plylake.agents.profiles import CHECKPOINTS
from plylake.agents.training.runs import Run, train_runs
from plylake.judges.adoption import adopt_judge
from plylake.judges.network import NetworkJudge
from plylake.ladders.bradley_terry import Ratings
from plylake.ladders.gate import Climb
from plylake.ladders.league import (
    check_settings,
    naming_of,
    play_league,
    players_of,
    refuse_orphans,
)
from plylake.ladders.rating import rate_from_results
from plylake.rules.interface import Game
from plylake.rules.registry import spec_of
from plylake.search.network import Network
from plylake.support import progress
from plylake.support.chance import seed_of
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.workspace import Workspace

RUNS = 3  # so that a model can be tested on a run that it never saw
ROSTER = "agents.json"


class FlatLadder(PlylakeError):
    pass


@dataclass(frozen=True)
class Rated:
    agents: list[Contestant]
    fit: Ratings  # in the agents' order
    games: int

    @property
    def by_name(self) -> dict[str, float]:
        return {a.name: float(x) for a, x in zip(self.agents, self.fit.rating, strict=True)}


def stored_roster(
    path: Path, kind: Callable[..., Any] = Contestant
) -> tuple[list[Any], dict[str, Any]]:
    """The agents, and the settings that they were made with."""
    try:
        stored = json.loads(path.read_text())
        for agent in stored["agents"]:
            agent.pop("way", None)  # some files repeat the kind that the name begins with
        return [kind(**agent) for agent in stored["agents"]], stored["settings"]
    except (ValueError, KeyError, TypeError) as error:
        raise PlylakeError(f"{path} is damaged. Restore it.") from error


def roster(
    workspace: Workspace,
    game: Game,
    name: str,
    settings: Mapping[str, Any],
    choose: Callable[[], list[Contestant]],
) -> list[Contestant]:
    """A league's agents: those that are stored, else those chosen now."""
    path = workspace.ladder(game.name, name) / ROSTER
    if not path.exists():
        refuse_orphans(workspace, game, name, path)
        agents = [asdict(agent) for agent in choose()]
        with replacing(path) as draft:
            draft.write_text(json.dumps({"settings": settings, "agents": agents}))
    stored, made_with = stored_roster(path)
    check_settings(name, made_with, settings)
    return stored


def train(game: Game, runs: Sequence[Run], description: str) -> None:
    waiting = not all(run.is_finished for run in runs)
    with progress.task(description, sum(run.games for run in runs), show=waiting) as advance:
        train_runs(game.name, runs, advance)


def rate(
    workspace: Workspace, game: Game, name: str, agents: list[Contestant], games: int, seed: int
) -> Rated:
    """Have each agent play `games` games, and rate them all."""
    field = ladder_kinds.field_of(game, workspace.ladders(game.name), agents)
    players = players_of(field.names, agents, [agent.training_run for agent in agents])
    rounds, luck = games // league.GAMES_PER_ROUND, seed_of("league", seed, len(agents))
    fixtures = league.schedule(len(agents), rounds, seed=luck, duplicate=True, seats=game.seats)
    play_league(workspace, game, name, field, players, fixtures)
    rows, fit = rate_from_results(workspace, game.name, name)
    if len(rows) < len(agents):
        raise PlylakeError(f"Some agents of {name!r} have not played. Play more games.")
    ids = naming_of(workspace, game, name).player_ids(pl.Series(field.names))
    order = ids.replace_strict(rows["player_id"], np.arange(len(rows))).to_numpy()
    played = int(rows["n_games"].sum()) // game.seats
    return Rated(agents, Ratings(fit.rating[order], fit.error[order]), played)


@dataclass(frozen=True)
class CheckpointLadder:
    rated: Rated
    climb: Climb
    reference: Run

    @property
    def climbs_from(self) -> int:
        """Games of self-play."""
        return int(self.rated.agents[self.climb.start or 0].dials["training_games"])


def reference_judge(game: Game, run: Run) -> NetworkJudge:
    network, about = Network.load(game, run.checkpoint())
    return NetworkJudge(game, "reference", network, [about["run"]])


def _apply_gate(workspace: Workspace, game: Game, name: str, climb: Climb) -> None:
    if climb.fault is None:
        workspace.refusal(game.name, name).unlink(missing_ok=True)
        return
    reason = (
        f"The {game.name} ladder {name!r} is refused as flat: {climb.fault}. Try more "
        "--training-games or another --seed, under a new --name."
    )
    with replacing(workspace.refusal(game.name, name)) as draft:
        draft.write_text(reason)
    raise FlatLadder(reason)


def checkpoint_ladder(
    workspace: Workspace,
    game: Game,
    name: str,
    *,
    runs: int,
    games: int,
    training_games: int,
    seed: int,
    needs_reference: bool = False,
) -> CheckpointLadder:
    """Train, play and rate the checkpoints of several runs, and refuse a flat ladder.

    In a game that has no judge of its own, the reference network becomes the judge.
    """
    root, folder = workspace.ladders(game.name), workspace.ladder(game.name, name)
    own = [Run(f"rungs/{seed}/{n}", training_games, str(folder / f"run{n}")) for n in range(runs)]
    reference = Run(f"reference/{seed}", training_games, str(folder / "reference"))
    settings = {"agents": runs * CHECKPOINTS, "training_games": training_games, "seed": seed}
    agents = roster(
        workspace,
        game,
        name,
        settings,
        lambda: [
            agent
            for number, run in enumerate(own)
            for agent in ladder_kinds.checkpoints(
                game, root, run, number, "checkpoint", f"run{number}"
            )
        ],
    )
    needs_judge = not spec_of(game.name).judges
    wanted = [*own, reference] if needs_judge or needs_reference else own
    train(game, wanted, f"Training {game.name} networks by self-play")
    rated = rate(workspace, game, name, agents, games, seed)
    climb = Climb.of(rated.fit.rating.reshape(runs, -1), rated.fit.error.reshape(runs, -1))
    _apply_gate(workspace, game, name, climb)
    if needs_judge:
        adopt_judge(workspace, reference_judge(game, reference))
    return CheckpointLadder(rated, climb, reference)
