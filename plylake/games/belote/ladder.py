"""Belote's ladder: bidders and card players, on duplicate deals with changing partners."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from plylake.agents.field import Field
from plylake.agents.training.runs import Run
from plylake.games.belote.agents import roster
from plylake.games.belote.agents.roster import BELIEFS, BIDDER, Entry
from plylake.games.belote.rules import BELOTE
from plylake.judges.finding import shipped_file
from plylake.ladders import checkpoints, league
from plylake.ladders.dials import DialLadder, Size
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


def stored_field(_: Game, folder: Path) -> Field:
    return roster.field_of(folder, checkpoints.stored_roster(folder / ROSTER, Entry)[0])


def play_entries(
    workspace: Workspace, name: str, folder: Path, entries: Sequence[Entry], games: int, seed: int
) -> None:
    field, rounds = roster.field_of(folder, entries), games // league.GAMES_PER_ROUND
    fixtures = league.schedule(len(entries), rounds, seed=seed, duplicate=True, seats=BELOTE.seats)
    players = league.players_of(field.names, entries, [f"rungs/{seed}"] * len(entries))
    league.play_league(workspace, BELOTE, name, field, players, fixtures)


def play_players(workspace: Workspace, _: Game, name: str, size: Size, seed: int) -> None:
    folder, settings = workspace.ladder(BELOTE.name, name), size.settings(seed)
    if not (folder / ROSTER).exists():
        league.refuse_orphans(workspace, BELOTE, name, folder / ROSTER)
        require_study("torch", "Training networks needs torch")
        # Copies keep the agents as they are, whatever is trained or shipped later.
        for source, file in ((NETWORKS / BIDDER, BIDDER), (beliefs_in_use(workspace), BELIEFS)):
            with replacing(folder / file) as draft:
                shutil.copyfile(source, draft)
        checkpoints.save_roster(folder / ROSTER, roster.draw_entries(size.agents, seed), settings)
    entries, made_with = checkpoints.stored_roster(folder / ROSTER, Entry)
    league.check_settings(name, made_with, settings)
    run = Run(f"rungs/{seed}", size.training_games, str(folder / roster.RUN))
    checkpoints.train(BELOTE, [run], "Training a network for card play")
    play_entries(workspace, name, folder, entries, size.games, seed)


LADDER = DialLadder(
    ROSTER, Size(agents=48, games=2400, training_games=100_000), play_players, stored_field
)
