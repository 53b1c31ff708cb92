"""Belote's agents against colver's and against each other, on duplicate deals.

    python benchmarks/colver_duels.py [--deals N] [--seed N] [--json] [DUEL...]

Every deal is played twice, with the teams' cards exchanged. Two of one player meet two of another.
Where both sides search, colver is given the processor time that plylake takes for a card.
docs/about/results.md has the figures.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from plylake.agents.field import Chooser, by_mover, in_lockstep
from plylake.games.belote import ladder
from plylake.games.belote.agents.players import Player
from plylake.games.belote.auction import PASS
from plylake.games.belote.beliefs import accuracy_by_trick
from plylake.games.belote.cards import CARDS, SEATS
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.beliefs import by_bidding, by_constraints, by_network_in
from plylake.games.belote.state import PLAYING
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.replay import Steps, replay
from plylake.support.chance import offshoots, seed_of
from plylake.support.parallel import cores, slices
from plylake.support.pools import process_pool

DEALS_PER_TASK, TIMED_DEALS = 50, 30
MARGIN = 1.2  # on colver's time, since those few deals tell plylake's only roughly
MATCH_POINTS, MATCHES, RESAMPLES = 2000, 5000, 100
THEIRS = "colver:"
THEIR_BIDDERS = ("heuristic", "smart", "maxi", "improved_v2", "improved_v3")  # beside `improved`
COLUMNS = ("Duel", "Cards, bidder", "Against", "Deals", "Points a deal", "Deals won", "Matches won")
COLUMNS += ("ms a card", "Cards placed by the constraints, the bidding, the network")
THEIR_SEARCHES = ("ismcts", "smart_ismcts", "isdd")


class Side(NamedTuple):
    cards: str
    bidder: str


class Duel(NamedTuple):
    one: Side
    other: Side
    share: float = 1  # of the deals, for a slow duel that matters less

    @property
    def is_timed(self) -> bool:
        return self.other.cards.removeprefix(THEIRS) in THEIR_SEARCHES


def at_cards(one: str, other: str, bidder: str = THEIRS + "improved", share: float = 1) -> Duel:
    return Duel(Side(one, bidder), Side(other, bidder), share)


def at_bidding(other: str, cards: str = THEIRS + "rule", one: str = "learnt") -> Duel:
    """colver's `rule` sees no hidden card and knows neither bidder. Its `heuristic` peeks."""
    return Duel(Side(cards, one), Side(cards, other))


DUELS = {
    "cards": at_cards("solving", THEIRS + "isdd"),
    "cards-smart_ismcts": at_cards("solving", THEIRS + "smart_ismcts"),
    "cards-ismcts": at_cards("solving", THEIRS + "ismcts", share=0.15),
    "cards-heuristic": at_cards("network", THEIRS + "heuristic"),
    "cards-rule": at_cards("network", THEIRS + "rule"),
    "bidding": at_bidding(THEIRS + "improved"),
    "bidding-network": at_bidding(THEIRS + "improved", "network"),
    **{f"bidding-{name}": at_bidding(THEIRS + name) for name in THEIR_BIDDERS},
    "bidding-steady": at_bidding("steady", "heuristic"),
    "network-heuristic": at_cards("network", "heuristic", "steady"),
    "network-sampling": at_cards("network", "sampling", "steady"),
    "believing-sampling": at_cards("believing", "sampling", "learnt"),
    "solving-sampling": at_cards("solving", "sampling", "steady"),
    "solving-network": at_cards("solving", "network", "learnt", share=0.5),
    "colver-beliefs": at_cards(THEIRS + "smart_ismcts", THEIRS + "ismcts", share=0.25),
    **{f"colver-{x}": at_bidding(THEIRS + x, one=THEIRS + "improved") for x in THEIR_BIDDERS},
}


@dataclass
class Colver:
    """Its agents learn of a deal by watching it, so each choice has the deal played to them."""

    bidder: str
    cards: str
    milliseconds: int
    seconds: float = 0  # of choosing alone

    def _choice(self, state: np.void, seed: int) -> int:
        import colver

        spec = f"""
            [bid]\nstrategy = "{self.bidder}"
            [play]\nmethod = "{self.cards}"\ntime_ms = {self.milliseconds}\nparallel = false
            [worlds]\nsource = "uniform"
        """
        hands = [[card for card in range(CARDS) if x >> card & 1] for x in state["dealt"].tolist()]
        env = colver.Env.deal_with_hands(SEATS - 1, hands)
        (agent := colver.Agent(spec, int(state["actor"]), seed)).init_deal(env)
        calls, cards = state["calls"][: state["n_calls"]] - PASS, state["cards"]
        for action in [*calls.tolist(), *cards[: int(state["played"]).bit_count()].tolist()]:
            agent.observe(env, action)
            env.step(action)
        began = time.thread_time()
        action = agent.action(env)
        self.seconds += time.thread_time() - began
        return action if state["phase"] == PLAYING else PASS + action

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return np.array(list(map(self._choice, states, seeds.tolist())))


@dataclass
class Seated:
    """One side. colver's engine needs the whole deal, and `Player` hides it from plylake's."""

    calls: Chooser
    cards: Chooser
    seconds: list[float] = field(default_factory=list)  # for each card that is a choice

    def _clock(self) -> float:
        return self.cards.seconds if isinstance(self.cards, Colver) else time.thread_time()

    def choose(self, game: Game, states: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        options = engine_of(game).options(states)
        actions, is_card = options.actions[options.offsets[:-1]], states["phase"] == PLAYING
        if (rows := ~is_card & (options.counts > 1)).any():
            actions[rows] = self.calls.choose(game, states[rows], seeds[rows])
        if (rows := is_card & (options.counts > 1)).any():
            began = self._clock()
            actions[rows] = self.cards.choose(game, states[rows], seeds[rows])
            self.seconds += [(self._clock() - began) / rows.sum()] * rows.sum()
        return actions


def _own(family: str, bidder: str) -> Player:
    return ladder.players_in(ladder.NETWORKS, [ladder.best_of(family, bidder)])[0]


def seated(side: Side, milliseconds: int) -> Seated:
    cards, bidder = (name.removeprefix(THEIRS) for name in side)
    return Seated(
        _own("random", bidder) if bidder == side.bidder else Colver(bidder, "rule", 0),
        _own(cards, "steady") if cards == side.cards else Colver("improved", cards, milliseconds),
    )


class Played(NamedTuple):
    steps: list[list[int]]  # [deal and leg]
    seconds: tuple[list[float], list[float]]  # by side


def play(duel: Duel, milliseconds: int, seed: int, deals: slice) -> Played:
    players = [seated(side, milliseconds) for side in (duel.one, duel.other)]
    seeds = offshoots(np.array([seed_of("duel", seed)], np.uint64), np.r_[deals]).repeat(2)
    lineups = np.tile([[0, 1, 0, 1], [1, 0, 1, 0]], (len(seeds) // 2, 1))
    actions, offsets = in_lockstep(BELOTE, partial(by_mover, BELOTE, players), lineups, seeds)
    steps = [each.tolist() for each in np.split(actions, offsets[1:-1])]
    return Played(steps, (players[0].seconds, players[1].seconds))


def equal_time(duel: Duel, seed: int, deals: int) -> int:
    """colver's `time_ms` is for a full hand, and it takes less as the cards go."""
    milliseconds, trial = 10, slice(10**6, 10**6 + min(deals, TIMED_DEALS))  # which are not scored
    play(duel, 1, seed, slice(0, 1))  # which loads the kernels
    ours, theirs = map(np.mean, play(duel, milliseconds, seed, trial).seconds)
    return int(np.ceil(MARGIN * milliseconds * ours / theirs))


def scores_of(steps: Steps) -> np.ndarray:
    """[deal, leg, side] Each side's own score. plylake's payoff is only their difference."""
    import colver

    scores = []
    for game in np.split(steps.actions, steps.offsets[1:-1]):
        env = colver.Env.deal_with_hands(SEATS - 1, game[:CARDS].reshape(SEATS, -1).tolist())
        for action in game[CARDS:].tolist():
            env.step(action - PASS if action >= PASS else action)
        scores.append(env.rewards())
    assert (np.array(scores) @ [1, -1] == replay(BELOTE, steps).payoffs[:, 0]).all()
    by_leg = np.reshape(scores, (-1, 2, 2))
    return np.stack([by_leg[:, 0], by_leg[:, 1, ::-1]], axis=1)


def matches_won(scores: np.ndarray, rng: np.random.Generator) -> float:
    """The first side's share of matches that are drawn from these deals, a leg at a time."""
    totals, legs = np.zeros((MATCHES, 2)), scores.reshape(-1, 2)
    while legs.any() and (goes_on := totals.max(axis=1) < MATCH_POINTS).any():
        totals[goes_on] += legs[rng.integers(len(legs), size=goes_on.sum())]
    return float(np.sign(totals @ [1, -1]).mean() + 1) / 2


def figures_of(scores: np.ndarray) -> dict[str, object]:
    """A tie is half a win. The intervals are 95%, with a deal's two legs as one observation."""

    def interval(by_deal: np.ndarray) -> list[float]:
        margin = 1.96 * by_deal.std() / len(by_deal) ** 0.5
        return [float(by_deal.mean() + sign * margin) for sign in (-1, 1)]

    leads, rng = scores @ [1, -1], np.random.default_rng(0)
    wins = (np.sign(leads).mean(axis=1) + 1) / 2
    matches = [matches_won(rng.choice(scores, len(scores)), rng) for _ in range(RESAMPLES)]
    return {
        "deals": len(scores),
        "won": float(wins.mean()),
        "won_interval": interval(wins),
        "points": float(leads.mean()),
        "points_interval": interval(leads.mean(axis=1)),
        "matches_won": float(np.mean(matches)),
        "matches_interval": np.quantile(matches, (0.025, 0.975)).tolist(),
    }


def placed(steps: Steps) -> dict[str, float]:
    """The share of unseen cards that each belief puts in the right hand."""
    beliefs = {"constraints": by_constraints, "bidding": by_bidding}
    beliefs["network"] = by_network_in(ladder.NETWORKS / ladder.BELIEFS)
    return accuracy_by_trick(steps, beliefs).select(*beliefs).row(-1, named=True)


def results(names: list[str], deals: int, seed: int) -> Iterator[dict[str, object]]:
    with process_pool(cores()) as pool:
        for name in names:
            duel = DUELS[name]
            milliseconds = (
                pool.submit(equal_time, duel, seed, deals).result() if duel.is_timed else 0
            )
            parts = slices(max(2, round(duel.share * deals)), DEALS_PER_TASK)
            tasks = [pool.submit(play, duel, milliseconds, seed, part) for part in parts]
            played = [task.result() for task in tasks]
            steps = Steps.of_lists([game for each in played for game in each.steps])
            seconds = ([x for each in played for x in each.seconds[side]] for side in (0, 1))
            yield {
                "duel": name,
                "one": duel.one._asdict(),
                "other": duel.other._asdict(),
                **figures_of(scores_of(steps)),
                "ms_a_card": [1000 * float(np.mean(each)) for each in seconds],
                "placed": placed(steps),
            }


def line_of(result: dict) -> str:
    def spread(name: str, interval: str, form: str) -> str:
        return "{} ({} to {})".format(*(format(x, form) for x in (result[name], *result[interval])))

    cells = (
        result["duel"],
        *("{cards}, {bidder}".format(**result[side]) for side in ("one", "other")),
        f"{result['deals']:,}",
        spread("points", "points_interval", "+.1f"),
        spread("won", "won_interval", ".1%"),
        spread("matches_won", "matches_interval", ".0%"),
        "{:.2g} and {:.2g}".format(*result["ms_a_card"]),
        ", ".join(f"{share:.1%}" for share in result["placed"].values()),
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("duels", nargs="*", metavar="DUEL", help=", ".join(DUELS))
    parser.add_argument("--deals", type=int, default=2000, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--json", action="store_true", help="print one list of objects")
    given = parser.parse_args()
    if unknown := set(given.duels) - DUELS.keys():
        parser.error(f"there is no duel {unknown.pop()}")
    if given.deals < 2:
        parser.error("--deals must be at least 2")
    if find_spec("colver") is None:
        parser.error("colver is not installed. Run `pip install colver`")
    found = results(given.duels or list(DUELS), given.deals, given.seed)
    if given.json:
        json.dump(list(found), sys.stdout, indent=1)
        print()
        return
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for result in found:
        print(line_of(result), flush=True)


if __name__ == "__main__":
    main()
