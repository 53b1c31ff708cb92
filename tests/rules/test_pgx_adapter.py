"""Games from pgx, and Leduc's equilibrium."""

import numpy as np
import pgx
import pytest
from helpers import as_lists, records_of
from hypothesis import given
from hypothesis import strategies as st

from plylake import api
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.ingest.tables import Naming, game_tables
from plylake.judges.finding import shipped_judge
from plylake.rules.facts import COMMON, rule_facts
from plylake.rules.pgx_adapter.engine import adapted
from plylake.rules.playout import random_games
from plylake.rules.record_replay import replay_stored
from plylake.rules.registry import get_game, spec_of
from plylake.rules.replay import FINISHED, UNFINISHED, Steps, replay
from plylake.search.equilibrium import Tree
from plylake.support import extras
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import new_batch


@pytest.fixture(scope="module")
def leduc():
    return get_game("leduc_holdem")


def hands(game, *texts):
    return replay(game, Steps.of_lists([game.parse(text) for text in texts]))


def facts_of(game, played):
    seated = played.by_a_seat
    return rule_facts(game, played.states[seated], played.steps.actions[seated])


def test_every_two_player_game_of_pgx_is_known_by_name():
    others = {name for name in pgx.available_envs() if not spec_of(name).rules}
    assert {name for name in others if not name.startswith("minatar")} == {
        "2048",
        "sparrow_mahjong",
    }


def test_connect_four_has_the_same_facts_through_the_kernel_and_the_adapter():
    steps, adapter = random_games(CONNECT_FOUR, 150), adapted("connect_four")
    ours, theirs = replay(CONNECT_FOUR, steps), replay(adapter, steps)
    assert (theirs.endings == FINISHED).all()
    assert (ours.payoffs == theirs.payoffs).all()
    assert (ours.states["actor"] == theirs.states["actor"]).all()
    expected, found = facts_of(CONNECT_FOUR, ours), facts_of(adapter, theirs)
    for name in COMMON.keys() - {"position_key"}:
        assert expected[name].any()
        assert (found[name] == expected[name]).all(), name
    pairs = set(zip(expected["position_key"], found["position_key"], strict=True))
    assert len(pairs) == len(set(expected["position_key"])) == len(set(found["position_key"]))


def test_random_leduc_has_the_known_tactical_density(leduc):
    facts = facts_of(leduc, replay(leduc, random_games(leduc, 10_000)))
    assert facts["had_win"].mean() == pytest.approx(0.092, abs=0.01)
    assert facts["could_give_win"].mean() == pytest.approx(0.138, abs=0.01)


def test_chips_are_the_payoff_and_the_score_is_linear_in_them(leduc):
    played = hands(
        leduc,
        "KJQ check check check check",
        "KJJ bet raise call bet raise call",
        "JKQ bet fold",
        "QQK bet call check check",
    )
    assert played.payoffs.tolist() == [[1, -1], [-13, 13], [1, -1], [0, 0]]
    assert leduc.score(played.payoffs[:, 0]) == pytest.approx([14 / 26, 0, 14 / 26, 0.5])


def test_a_bets_facts_use_the_public_card_only_once_it_is_shown(leduc):
    facts = facts_of(leduc, hands(leduc, "JKJ bet raise call check bet fold"))
    assert set(leduc.facts) == set(spec_of("leduc_holdem").facts)
    assert {name: facts[name].tolist() for name in leduc.facts} == {
        "betting_round": [1, 1, 1, 2, 2, 2],
        "hand": [0, 2, 0, 3, 2, 3],
        "was_ahead": [False, True, False, True, False, True],
        "faced_raise": [False, True, True, False, False, True],
        "called": [False, False, True, True, False, False],
        "raised": [True, True, False, False, True, False],
        "folded": [False, False, False, False, False, True],
        "chips_added": [2, 4, 2, 0, 4, 0],
        "chips_committed": [3, 5, 5, 5, 9, 5],
    }


def test_a_seat_sees_the_betting_and_not_the_other_cards(leduc):
    def last_key(text):
        return facts_of(leduc, hands(leduc, text))["position_key"][-1]

    assert last_key("KJQ bet") == last_key("KQJ bet") != last_key("QJQ bet")
    # pgx's own observation is the same after these two.
    assert last_key("KJQ bet call bet") != last_key("KJQ check bet call bet")


def test_a_hand_that_breaks_the_rules_is_refused_and_its_neighbours_are_kept(leduc):
    played = hands(leduc, "KJQ bet", "KJQ fold", "KJQ bet fold call", "bet", "", "KJQ bet fold")
    assert played.faults == {
        1: "move 2 (fold) is illegal",
        2: "move 4 (call) comes after the end of the game",
        3: "move 1 (raise) is illegal",
    }
    assert as_lists(played.steps) == [[312, 1], [], [], [], [], [312, 1, 2]]
    assert played.endings[[0, -1]].tolist() == [UNFINISHED, FINISHED]
    with pytest.raises(ValueError, match=r"expected a deal such as KKQ.*found 'kkk'"):
        leduc.parse("KKK bet")


@given(st.lists(st.sampled_from([0, 1, 2, 3, -1, 312, 333, 2**40 + 1]), max_size=10))
def test_any_numbers_give_a_hand_or_a_fault(leduc, actions):
    played = replay(leduc, Steps.of_lists([[123, *actions]]))
    assert bool(played.faults) != (played.steps.actions.tolist() == [123, *actions])
    assert played.faults or set(actions) <= {0, 1, 2}


def test_the_lake_holds_the_cards_themselves_and_replays_them(leduc, home):
    played = replay(leduc, random_games(leduc, 200))
    tables, _ = game_tables(leduc, records_of(leduc, played.steps), Naming("random", "test", b""))
    with new_batch(Workspace.create(home), leduc.name, "random") as writer:
        writer.add(tables)
    query = "select moves.* from moves join games using (game_id) order by source_order, ply"
    moves = api.sql(query, home=home)
    assert (replay_stored(leduc, moves) == played.states[played.by_a_seat]).all()
    assert set(moves.filter(ply=0)["seat"]) == {0}
    assert set("".join(map(str, moves["chance"].drop_nulls().list.first()))) == set("123")


def test_leducs_equilibrium_can_be_exploited_by_under_a_hundredth_of_a_chip(leduc):
    tree = Tree(leduc)
    strategy = tree.solve()
    assert 0 <= tree.exploitability(strategy) < 0.01
    # The game's value, and half the NashConv of uniform play, are those in OpenSpiel's tests.
    assert tree.payoff(strategy) == pytest.approx(-0.0856, abs=0.001)
    assert len(set(tree.keys)) == 288
    assert tree.exploitability(tree.shares(np.ones(len(strategy)))) == pytest.approx(2.3736, 1e-4)


def test_the_judge_charges_what_a_seat_could_know(leduc):
    def last_loss(text):
        played = hands(leduc, text)
        return shipped_judge(leduc).verdicts(played.states[-1:], played.steps.actions[-1:]).loss[0]

    # A pair of kings is sure to win: calling takes the opponent's 5 chips, and folding loses 1.
    assert last_loss("JKK check check bet fold") >= 6
    assert last_loss("JQK bet fold") == last_loss("KQJ bet fold")
    assert last_loss("JKK check check bet raise") == 0


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch, home):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    get_game.cache_clear()
    for game, missing in (("leduc_holdem", "pgx"), ("othello", "torch")):
        with pytest.raises(
            api.PlylakeError, match=rf"{missing}, which is not installed.*\[study\]"
        ):
            api.study(game, home=home)
    assert not home.exists()
