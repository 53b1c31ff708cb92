"""Belote's ladder: bidders and card players, on duplicate deals with changing partners.

An agent's family is its way of playing the cards.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from plylake.agents.field import Chooser, Field, by_mover, in_lockstep
from plylake.agents.networks import NetworkPolicy
from plylake.agents.training.runs import Run
from plylake.games.belote.agents.bidders import RULE_BIDDERS, SolvingBidder
from plylake.games.belote.agents.call_sight import CALL_SIGHT, SIGHT_BY_HAND
from plylake.games.belote.agents.card_sight import CARD_SIGHT
from plylake.games.belote.agents.networks import NetworkPlayer
from plylake.games.belote.agents.players import (
    HeuristicPlayer,
    Player,
    RandomPlayer,
    TreePlayer,
)
from plylake.games.belote.agents.solving import SolvingPlayer
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.beliefs import by_bidding, by_constraints, by_network_in
from plylake.judges.finding import shipped_file
from plylake.ladders import checkpoints, league
from plylake.ladders.dials import DialLadder, Size
from plylake.rules.interface import Game
from plylake.search.network import Network
from plylake.support.chance import seed_of
from plylake.support.files import replacing
from plylake.warehouse.workspace import Workspace

BIDDER, CARDS, BELIEFS = "bidder.npz", "cards.npz", "beliefs.npz"  # in a ladder's folder
PEEKING = "peeking"
GAMES_PER_TASK = 400
BIDDERS_DEALS = 6
# A bidder that solves takes a hundred times as long as the others, so few agents have one.
SOLVING_BIDDER_EVERY = 24

# Each family's dial, with its worst and its best.
FAMILIES: dict[str, tuple[str, int, int] | None] = {
    "random": None,
    "heuristic": None,
    "network": ("temperature", 40, 0),
    "sampling": ("iterations", 20, 2000),
    "weighted": ("iterations", 20, 2000),
    "believing": ("iterations", 20, 2000),
    "solving": ("worlds", 8, 128),
    PEEKING: ("iterations", 20, 2000),
}
BIDDERS = (*RULE_BIDDERS, "learnt", "learnt")  # which the agents take in turns

ROSTER = "players.json"
NETWORKS = shipped_file(BELOTE.name, "ladder")  # whose rungs use the shipped networks


@dataclass(frozen=True)
class Entry:
    name: str
    family: str
    bidder: str
    dials: dict[str, float]


def best_of(family: str, bidder: str) -> Entry:
    dials = {"lapse": 0.0}
    if dial := FAMILIES[family]:
        name, _, dials[name] = dial
    return Entry(f"{family}-{bidder}", family, bidder, dials)


def _entry(number: int, seed: int) -> Entry:
    """The first of each family plays its best with the learnt bidder, so that families compare."""
    turn, place = divmod(number, len(FAMILIES))
    family, bidder = list(FAMILIES)[place], BIDDERS[(place + 3 * turn) % len(BIDDERS)]
    if not turn:
        return replace(best_of(family, "learnt"), name=f"{family}-learnt-{number:02}")
    if number % SOLVING_BIDDER_EVERY == len(FAMILIES) + 1:
        bidder = "solving"
    rng = np.random.default_rng(seed_of("belote", seed, number))
    dials = {"lapse": 0 if family == "random" else round(0.7 * rng.random() ** 3, 3)}
    if dial := FAMILIES[family]:
        name, worst, best = dial
        dials[name] = round((worst + 1) * ((best + 1) / (worst + 1)) ** rng.random()) - 1
    return Entry(f"{family}-{bidder}-{number:02}", family, bidder, dials)


def draw_entries(count: int, seed: int) -> list[Entry]:
    return [_entry(number, seed) for number in range(count)]


def _run_in(folder: Path, games: int = 0, seed: int = 0) -> Run:
    """A stored ladder may have agents that are checkpoints of this run of Deep Monte-Carlo."""
    return Run(f"rungs/{seed}", games, str(folder / "run"))


def players_in(folder: Path, entries: Sequence[Entry]) -> list[Player]:
    beliefs = cache(lambda: by_network_in(folder / BELIEFS))
    network = cache(lambda: NetworkPlayer.read(CARD_SIGHT, folder / CARDS))
    sight = CALL_SIGHT if (folder / CARDS).exists() else SIGHT_BY_HAND
    learnt = cache(lambda: NetworkPlayer.read(sight, folder / BIDDER))

    def cards(family: str, dials: dict[str, float]) -> Chooser:
        if "temperature" in dials:
            return replace(network(), temperature=dials["temperature"])
        if "checkpoint" in dials:
            path = _run_in(folder).checkpoint(int(dials["checkpoint"]))
            return NetworkPolicy(Network.load(BELOTE, path)[0])
        if "deals" in dials:
            return SolvingPlayer(int(dials["deals"]), beliefs(), None)
        if "worlds" in dials:
            return SolvingPlayer(int(dials["worlds"]), beliefs(), network())
        if "iterations" in dials:
            plain = {"sampling": by_constraints, "weighted": by_bidding, PEEKING: None}
            belief = plain[family] if family in plain else beliefs()
            return TreePlayer(int(dials["iterations"]), belief)
        return RandomPlayer() if family == "random" else HeuristicPlayer()

    def bidder(name: str) -> Chooser:
        if name == "learnt":
            return learnt()
        return SolvingBidder(BIDDERS_DEALS) if name == "solving" else RULE_BIDDERS[name]

    return [
        Player(cards(x.family, x.dials), bidder(x.bidder), x.dials["lapse"], x.family == PEEKING)
        for x in entries
    ]


def field_of(folder: Path, entries: Sequence[Entry]) -> Field:
    choose = partial(by_mover, BELOTE, players_in(folder, entries))
    names = [entry.name for entry in entries]
    return Field(names, partial(in_lockstep, BELOTE, choose), choose, GAMES_PER_TASK)


def own_beliefs(workspace: Workspace) -> Path:
    return workspace.model(BELOTE.name, BELIEFS)


def beliefs_in_use(workspace: Workspace) -> Path:
    return own if (own := own_beliefs(workspace)).exists() else NETWORKS / BELIEFS


def stored_field(_: Game, folder: Path) -> Field:
    return field_of(folder, checkpoints.stored_roster(folder / ROSTER, Entry)[0])


def play_entries(
    workspace: Workspace, name: str, folder: Path, entries: Sequence[Entry], games: int, seed: int
) -> None:
    field, rounds = field_of(folder, entries), games // league.GAMES_PER_ROUND
    fixtures = league.schedule(len(entries), rounds, seed=seed, duplicate=True, seats=BELOTE.seats)
    players = league.players_of(field.names, entries, [f"rungs/{seed}"] * len(entries))
    league.play_league(workspace, BELOTE, name, field, players, fixtures)


def play_players(workspace: Workspace, _: Game, name: str, size: Size, seed: int) -> None:
    folder, settings = workspace.ladder(BELOTE.name, name), size.settings(seed)
    if not (folder / ROSTER).exists():
        league.refuse_orphans(workspace, BELOTE, name, folder / ROSTER)
        # Copies keep the agents as they are, whatever is trained or shipped later.
        sources = {x: NETWORKS / x for x in (BIDDER, CARDS)} | {BELIEFS: beliefs_in_use(workspace)}
        for file, source in sources.items():
            with replacing(folder / file) as draft:
                shutil.copyfile(source, draft)
        checkpoints.save_roster(folder / ROSTER, draw_entries(size.agents, seed), settings)
    entries, made_with = checkpoints.stored_roster(folder / ROSTER, Entry)
    is_trained = any("checkpoint" in each.dials for each in entries)
    unused = {} if is_trained else {"training_games": size.training_games}
    league.check_settings(name, made_with | unused, settings)
    if is_trained:
        run = _run_in(folder, size.training_games, seed)
        checkpoints.train(BELOTE, [run], "Training a network for card play")
    play_entries(workspace, name, folder, entries, size.games, seed)


LADDER = DialLadder(
    ROSTER, Size(agents=48, games=2400, training_games=100_000), play_players, stored_field
)
