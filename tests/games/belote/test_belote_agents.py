"""Belote's agents, their league, and what the lake makes of it."""

from functools import partial

import numpy as np
import polars as pl
import pytest

from plylake import api
from plylake.agents.field import by_mover, in_lockstep
from plylake.agents.networks import NetworkPolicy
from plylake.agents.training.runs import Run, train_runs
from plylake.games.belote import ladder
from plylake.games.belote.agents.bidders import RULE_BIDDERS
from plylake.games.belote.agents.players import HeuristicPlayer, Player, RandomPlayer, TreePlayer
from plylake.games.belote.beliefs import accuracy_by_trick
from plylake.games.belote.ladder import NETWORKS
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.beliefs import (
    by_bidding,
    by_constraints,
    by_network_in,
    drawn_deals,
)
from plylake.games.belote.state import as_seen
from plylake.ladders import league
from plylake.report import ladders
from plylake.rules.kernel_engine import engine_of
from plylake.rules.replay import Steps, final_positions, replay
from plylake.search.network import Network
from plylake.skill.scoring.agents import by_partner
from plylake.support.chance import offshoots

HEURISTIC = Player(HeuristicPlayer())
SEEDS = offshoots(np.ones(1, np.uint64), np.arange(1000))
FIRSTS = ladder.draw_entries(len(ladder.FAMILIES), 0)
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


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A ladder's, with a short run of Deep Monte-Carlo."""
    folder = tmp_path_factory.mktemp("belote")
    for name in (ladder.BIDDER, ladder.BELIEFS):
        (folder / name).write_bytes((NETWORKS / name).read_bytes())
    train_runs("belote", [Run("test", 5000, str(folder / ladder.RUN))], lambda _: None)
    return folder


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
    ("first", "bidder"),
    [*((x, "steady") for x in FIRSTS), *((FIRSTS[1], x) for x in BIDDERS)],
    ids=lambda each: getattr(each, "family", each),
)
def test_only_the_peeking_agent_changes_its_choice_when_unseen_cards_are_reshuffled(
    folder, reshuffled, first, bidder
):
    (player,) = ladder.players_in(folder, [ladder.Entry("a", first.family, bidder, first.dials)])
    one, other = (player.choose(BELOTE, x, SEEDS[: len(x)]) for x in reshuffled)
    assert (one == other).all() == (first.family != "peeking")
    options = engine_of(BELOTE).options(reshuffled[0])
    assert options.total(options.actions == one[options.position]).all()


def test_search_beats_the_heuristic_which_beats_random_play_as_a_short_trained_network_does(folder):
    network = NetworkPolicy(Network.load(BELOTE, ladder.card_network_in(folder, 18))[0])
    assert lead(Player(TreePlayer(300, by_bidding)), HEURISTIC, 300) > 0
    assert lead(HEURISTIC, Player(RandomPlayer()), 200) > 40
    assert lead(Player(network), Player(RandomPlayer()), 1000) > 0


def test_bolder_presets_bid_higher_and_the_learnt_bidder_beats_the_cautious_one(folder):
    def level(name):
        player = Player(HeuristicPlayer(), RULE_BIDDERS[name])
        return final_positions(BELOTE, replay(BELOTE, duplicate(player, player, 100)))[
            "level"
        ].mean()

    assert (np.diff([level(x) for x in ("cautious", "steady", "bold", "aggressive")]) > 0).all()
    entries = [ladder.Entry("a", "heuristic", x, {"lapse": 0}) for x in ("learnt", "cautious")]
    assert lead(*ladder.players_in(folder, entries), 500) > 0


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
    assert api.ladder("belote", agents=16, games=60, training_games=500, home=home).games == 240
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
