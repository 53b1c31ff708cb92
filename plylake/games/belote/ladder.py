"""Belote's ladder: bidders and card players, on duplicate deals with changing partners."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from plylake.agents import league
from plylake.agents.field import Field
from plylake.agents.training.runs import Run
from plylake.games.belote.agents import roster
from plylake.games.belote.agents.roster import BELIEFS, BIDDER, Entry
from plylake.games.belote.rules import BELOTE
from plylake.judges.finding import shipped_file
from plylake.ladders import checkpoints
from plylake.ladders.dials import DialLadder, Size
from plylake.ladders.league import check_settings, play_league, players_of, refuse_orphans
from plylake.rules.interface import Game
from plylake.support.extras import require_study
from plylake.support.files import replacing
from plylake.warehouse.workspace import Workspace

ROSTER = "players.json"
NETWORKS = shipped_file(BELOTE.name, "ladder")  # whose rungs use the shipped bidder and beliefs


def own_beliefs(workspace: Workspace) -> Path:
    return workspace.model(BELOTE.name).with_suffix(f".{BELIEFS}")


def beliefs_in_use(workspace: Workspace) -> Path:
    return own if (own := own_beliefs(workspace)).exists() else NETWORKS / BELIEFS


def save_roster(folder: Path, entries: Sequence[Entry], settings: Mapping[str, int]) -> None:
    with replacing(folder / ROSTER) as draft:
        draft.write_text(json.dumps({"settings": settings, "agents": list(map(asdict, entries))}))


def stored_roster(folder: Path) -> tuple[list[Entry], dict[str, int]]:
    return checkpoints.stored_roster(folder / ROSTER, Entry)


def stored_field(_: Game, folder: Path) -> Field:
    return roster.field_of(folder, stored_roster(folder)[0])


def play_entries(
    workspace: Workspace, name: str, folder: Path, entries: Sequence[Entry], games: int, seed: int
) -> None:
    field, rounds = roster.field_of(folder, entries), games // league.GAMES_PER_ROUND
    fixtures = league.schedule(len(entries), rounds, seed=seed, duplicate=True, seats=BELOTE.seats)
    players = players_of(field.names, entries, [f"rungs/{seed}"] * len(entries))
    play_league(workspace, BELOTE, name, field, players, fixtures)


def play_players(workspace: Workspace, _: Game, name: str, size: Size, seed: int) -> None:
    folder = workspace.ladder(BELOTE.name, name)
    settings = {"agents": size.agents, "training_games": size.training_games, "seed": seed}
    if not (folder / ROSTER).exists():
        refuse_orphans(workspace, BELOTE, name, folder / ROSTER)
        require_study("torch", "Training networks needs torch")
        # Copies keep the agents as they are, whatever is trained or shipped later.
        for source, file in ((NETWORKS / BIDDER, BIDDER), (beliefs_in_use(workspace), BELIEFS)):
            with replacing(folder / file) as draft:
                shutil.copyfile(source, draft)
        save_roster(folder, roster.draw_entries(size.agents, seed), settings)
    entries, made_with = stored_roster(folder)
    check_settings(name, made_with, settings)
    run = Run(f"rungs/{seed}", size.training_games, str(folder / roster.RUN))
    checkpoints.train(BELOTE, [run], "Training a network for card play")
    play_entries(workspace, name, folder, entries, size.games, seed)


LADDER = DialLadder(
    ROSTER, Size(agents=48, games=2400, training_games=100_000), play_players, stored_field
)
