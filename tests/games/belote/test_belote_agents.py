"""Belote's agents, their league, and what the lake makes of it."""

import shutil
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from plylake import api
from plylake.agents.field import by_mover, in_lockstep
from plylake.games.belote import ladder
from plylake.games.belote.agents.bidders import RULE_BIDDERS
from plylake.games.belote.agents.call_sight import CALL_SIGHT
from plylake.games.belote.agents.card_sight import CARD_SIGHT
from plylake.games.belote.agents.players import HeuristicPlayer, Player, RandomPlayer, TreePlayer
from plylake.games.belote.agents.solving import SolvingPlayer
from plylake.games.belote.auction import COINCHE, FIRST_BID
from plylake.games.belote.beliefs import accuracy_by_trick
from plylake.games.belote.ladder import NETWORKS
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.beliefs import (
    by_bidding,
    by_constraints,
    by_network_in,
    drawn_deals,
)
from plylake.games.belote.search.double_dummy import for_seats, outcomes
from plylake.games.belote.state import BIDDING, PLAYING, as_seen
from plylake.ladders import checkpoints, league
from plylake.report import ladders
from plylake.rules.kernel_engine import engine_of
from plylake.rules.replay import Steps, final_positions, replay
from plylake.skill.scoring.agents import by_partner
from plylake.support import extras
from plylake.support.chance import offshoots
from plylake.warehouse.workspace import Workspace

HEURISTIC = Player(HeuristicPlayer())
SEEDS = offshoots(np.ones(1, np.uint64), np.arange(1000))
BIDDERS = (*RULE_BIDDERS, "learnt", "solving")


def duplicate(one, other, deals):
    lineups = np.tile([[0, 1, 0, 1], [1, 0, 1, 0]], (deals, 1))
    return in_lockstep(
        BELOTE, partial(by_mover, BELOTE, [one, other]), lineups, SEEDS[:deals].repeat(2)
    )


def lead(one, other, deals):
    """The least that it is, at 95%."""
    leads = replay(BELOTE, duplicate(one, other, deals)).payoffs[:, 0].reshape(-1, 2) @ [0.5, -0.5]
    return leads.mean() - 1.645 * leads.std() / deals**0.5


def best(family, bidder="steady"):
    return ladder.players_in(NETWORKS, [ladder.best_of(family, bidder)])[0]


@pytest.fixture(scope="module")
def reshuffled():
    """Positions, and the same replayed from deals that differ only in what the mover cannot see."""
    played = replay(BELOTE, duplicate(HEURISTIC, HEURISTIC, 3))
    steps = np.flatnonzero(
        played.by_a_seat & (engine_of(BELOTE).options(played.states).counts > 1)
    )[::3]
    seen, games = as_seen(played.states[steps]), []
    hands = drawn_deals(seen, by_constraints(seen), SEEDS[: len(seen)], 1)[:, 0]
    for step, dealt in zip(steps, hands, strict=True):
        start = played.steps.offsets[played.steps.game_of_step[step]]
        cards = [card for hand in dealt for card in range(32) if hand >> card & 1]
        games.append([*cards, *played.steps.actions[start + 32 : step]])
    others = final_positions(BELOTE, replay(BELOTE, Steps.of_lists(games)))
    assert (others["dealt"] != played.states["dealt"][steps]).any(axis=1).mean() > 0.9
    return played.states[steps], others


@pytest.mark.parametrize(
    ("family", "bidder"),
    [*((x, "steady") for x in ladder.FAMILIES), *(("heuristic", x) for x in BIDDERS)],
)
def test_only_the_peeking_agent_changes_its_choice_when_unseen_cards_are_reshuffled(
    reshuffled, family, bidder
):
    player = best(family, bidder)
    one, other = (player.choose(BELOTE, x, SEEDS[: len(x)]) for x in reshuffled)
    assert (one == other).all() == (family != "peeking")
    options = engine_of(BELOTE).options(reshuffled[0])
    assert options.total(options.actions == one[options.position]).all()


def positions_for(sight, deals):
    played = replay(BELOTE, duplicate(*[best("network", "learnt")] * 2, deals))
    return played, played.states["phase"] == (PLAYING if sight is CARD_SIGHT else BIDDING)


@pytest.mark.parametrize("sight", [CALL_SIGHT, CARD_SIGHT], ids=["calls", "cards"])
def test_a_network_is_shown_the_legal_actions_and_no_hidden_card(sight):
    """Training shows it whole positions."""
    played, is_own = positions_for(sight, 20)
    states, rows = played.states[is_own], np.arange(is_own.sum())
    views, actions = sight.of(states, rows)
    assert (views == sight.of(as_seen(states), rows)[0]).all()
    legal = np.sort(actions, axis=1)
    assert legal[legal >= 0].tolist() == engine_of(BELOTE).options(states).actions.tolist()


@pytest.mark.parametrize("sight", [CALL_SIGHT, CARD_SIGHT], ids=["calls", "cards"])
def test_a_network_is_shown_the_same_under_all_24_namings_of_the_suits(sight):
    played, is_own = positions_for(sight, 10)
    rows, actions = np.flatnonzero(is_own), np.arange(COINCHE + 2)
    views, slots = sight.of(played.states, rows)
    for order in map(np.array, permutations(range(4))):
        names = actions.copy()
        names[:32] = 8 * order[actions[:32] // 8] + actions[:32] % 8
        names[FIRST_BID:COINCHE] += np.tile(order - np.arange(4), 10)
        steps = played.steps._replace(actions=names[played.steps.actions])
        other_views, other_slots = sight.of(replay(BELOTE, steps).states, rows)
        assert (other_views == views).all()
        # Suits that look alike may change places.
        assert (other_slots == np.where(slots < 0, -1, names[slots])).all(axis=1).mean() > 0.9


def test_the_network_beats_a_search_which_beats_the_heuristic_which_beats_random_play():
    search = Player(TreePlayer(300, by_bidding))
    assert lead(best("network"), search, 300) > 0
    assert lead(search, HEURISTIC, 300) > 0
    assert lead(HEURISTIC, Player(RandomPlayer()), 200) > 40


def test_a_temperature_weakens_the_network():
    network = best("network")
    assert lead(network, Player(replace(network.cards, temperature=40)), 300) > 0


def test_solving_mends_the_choices_of_a_poor_guide():
    guide = best("network").cards
    zeros = tuple(0 * each for each in guide.network.weights)
    blind = replace(guide, network=replace(guide.network, weights=zeros))
    played, is_card = positions_for(CARD_SIGHT, 40)
    late = played.states[is_card & (np.bitwise_count(played.states["played"]) >= 20)]

    def points(cards):
        chosen = Player(cards).choose(BELOTE, late, SEEDS[: len(late)])
        return for_seats(outcomes(late, chosen), late["actor"]).mean()

    perfect = for_seats(outcomes(late), late["actor"]).mean()
    solving = SolvingPlayer(32, by_constraints, blind)
    assert perfect - points(solving) < (perfect - points(blind)) / 2


def test_a_released_ladder_plays_on_with_the_agents_that_it_was_made_with(home):
    """Its networks are checkpoints of its own, and its solvers have no guide."""
    dials = {"network": {"checkpoint": 18}, "solving": {"deals": 1}, "random": {}, "heuristic": {}}
    families = ["network", "solving", *["random", "heuristic"] * 5]
    entries = [
        ladder.Entry(f"{x}-{n}", x, "steady", {"lapse": 0} | dials[x])
        for n, x in enumerate(families)
    ]
    folder = Workspace.create(home).ladder("belote", "ladder")
    settings = {"agents": 12, "training_games": 5000, "seed": 0}
    checkpoints.save_roster(folder / ladder.ROSTER, entries, settings)
    shutil.copy(NETWORKS / ladder.BELIEFS, folder)
    assert api.ladder("belote", agents=12, games=20, training_games=5000, home=home).games == 60
    network, solving, random, *_ = ladder.players_in(folder, entries)
    assert solving.cards.guide is None
    assert lead(network, random, 1000) > 0


def test_a_released_bidder_is_still_shown_equal_suits_in_the_order_of_their_names(tmp_path):
    hands = "JS 9S AS KS JD 9D 7H 7C | 7S 8S QS TS 8H 9H JH QH | KH TH AH 7D 8D QD KD TD | "
    hands += "AD 8C 9C JC QC KC TC AC"
    steps = Steps.of_lists([BELOTE.parse(f"{hands} pass 80C pass pass")])
    state = final_positions(BELOTE, replay(BELOTE, steps))
    shutil.copy(NETWORKS / ladder.BIDDER, tmp_path)
    for folder, order in ((tmp_path, "SDHC"), (NETWORKS, "SDCH")):
        (player,) = ladder.players_in(folder, [ladder.best_of("random", "learnt")])
        capots = player.bidder.values(state)[1][0, -6:-2]
        assert [BELOTE.notation(x)[-1] for x in capots] == list(order)


def test_a_ladder_needs_no_training_and_extends_whatever_is_asked_of_that(home, monkeypatch):
    monkeypatch.setitem(ladder.FAMILIES, "solving", None)  # which leaves it the heuristic's cards
    monkeypatch.setattr(ladder, "BIDDERS_DEALS", 1)
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    api.ladder("belote", agents=12, games=16, home=home)
    assert api.ladder("belote", agents=12, games=18, training_games=1, home=home).games == 54


def test_bolder_presets_bid_higher_and_the_learnt_bidder_beats_each():
    def level(name):
        player = Player(HeuristicPlayer(), RULE_BIDDERS[name])
        return final_positions(BELOTE, replay(BELOTE, duplicate(player, player, 100)))[
            "level"
        ].mean()

    assert (np.diff([level(x) for x in ("cautious", "steady", "bold", "aggressive")]) > 0).all()
    for name in RULE_BIDDERS:
        assert lead(best("heuristic", "learnt"), best("heuristic", name), 1000) > 10


def test_the_bidding_and_then_the_network_place_more_cards_than_the_constraints_alone():
    beliefs = {"hard": by_constraints, "soft": by_bidding}
    beliefs["network"] = by_network_in(NETWORKS / ladder.BELIEFS)
    found = accuracy_by_trick(duplicate(HEURISTIC, HEURISTIC, 150), beliefs)
    assert found["trick"].to_list() == [*range(1, 9), None]
    assert (
        0.33
        < found["hard"][0]
        < 0.37
        < found["hard"][-1]
        < found["soft"][-1]
        < found["network"][-1]
    )


def test_partners_change_and_each_team_plays_the_others_cards():
    fixtures = league.schedule(8, 40, seed=0, duplicate=True, seats=4)
    first, second = (fixtures[leg::2] for leg in (0, 1))
    assert (first["seed"] == second["seed"]).all()
    one, other = (
        np.sort(x["lineup"].to_numpy().reshape(-1, 2, 2), axis=1) for x in (first, second)
    )
    assert (one == other[:, :, ::-1]).all()
    assert len({tuple(team) for table in one for team in table.T}) == 28


@pytest.mark.slow
def test_a_ladder_is_rated_read_and_reported(home):
    with pytest.raises(api.PlylakeError, match="a multiple of 4 agents"):
        api.ladder("belote", agents=14, home=home)
    assert api.ladder("belote", agents=16, games=60, home=home).games == 240
    api.build(test=True, home=home)
    losses = "select family, avg(loss) from belote_moves join tiers using (player_id) group by 1"
    losses = dict(api.sql(losses, home=home).rows())
    assert losses["peeking"] < losses["heuristic"] < losses["random"]
    calls = "select count(loss) from belote_moves where trick_no = 0"
    assert api.sql(calls, home=home).item() == 0
    api.train("belote", home=home)
    assert api.evaluate("belote", home=home).partners.filter(n_moves=9).height == 12
    assert "strength does" in api.report(home=home).read_text()
    dropped, forced = (api.beliefs("belote", force=x, home=home) for x in (False, True))
    assert dropped.accuracy["network"][-1] < dropped.accuracy["in_use"][-1]
    assert (dropped.is_kept, dropped.path) == (False, NETWORKS / ladder.BELIEFS)
    assert forced.is_kept
    assert forced.path.is_relative_to(home)


def test_partners_are_shown_for_bots_that_have_ratings_and_no_results():
    rows = pl.DataFrame({"tier": [1, 2], "partner_tier": [2, 1], "estimate": [1400.0, 1600.0]})
    rows = rows.with_columns(n_moves=9, score=pl.lit(None, float), source=pl.lit("bots"))
    section = ladders.partners_section(
        by_partner(rows.with_columns(unit=pl.lit("move"))).with_columns(game=pl.lit("arena"))
    )
    partners, own = section.chart.conclusion.split(". ")
    assert partners.endswith("partners, not the weakest, changes the estimate by -200.0")
    assert own.endswith("players changes the estimate by +200.0.")
