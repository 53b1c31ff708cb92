"""The tools that train Belote's networks, and the benchmark that they meet colver's agents in."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import belote_learner
import belote_practice as practice
import belote_solved
import belote_stages
import numpy as np
import pytest
from belote_stages import BIDDER, CARDS, Stage

from plylake.games.belote.agents.call_sight import CALL_SIGHT
from plylake.games.belote.agents.card_sight import CARD_SIGHT
from plylake.games.belote.agents.networks import NetworkPlayer
from plylake.games.belote.ladder import NETWORKS
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.double_dummy import first_leads, outcomes
from plylake.rules.replay import Steps
from plylake.search.weights import load_arrays

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
CARD_NETWORK = NetworkPlayer.read(CARD_SIGHT, NETWORKS / "cards.npz").network
CALL_NETWORK = NetworkPlayer.read(CALL_SIGHT, NETWORKS / "bidder.npz").network


def test_self_play_credits_each_action_to_the_seat_that_chose_it():
    """Good networks' own choices must come out better than the others that are tried."""
    rng = np.random.default_rng(0)
    for examples in (
        practice.card_examples(CARD_NETWORK, CALL_NETWORK, rng, 300, 3),
        practice.call_examples(CALL_NETWORK, CARD_NETWORK, rng, 150, 3),
    ):
        leads = examples.gains[:, :1] - examples.gains[:, 1:]
        assert np.nanmean(leads) > 3 * np.nanstd(leads) / len(leads) ** 0.5


def test_a_solved_deal_keeps_its_outcomes_under_other_names_for_its_suits():
    solved = belote_solved.in_every_suit(np.random.default_rng(0), 2)
    dealt, expected = practice.renamed(
        solved, np.array([0, 1, 1]), practice.SUIT_ORDERS[[9, 16, 0]]
    )
    assert (dealt[:2] != solved["dealt"]).any(axis=1).all()
    found = outcomes(first_leads(dealt.repeat(4, 0), np.tile(np.arange(4), 3)))
    assert found.tolist() == expected.ravel().tolist()


def test_training_that_is_interrupted_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(belote_learner, "DEALS_PER_ROUND", 20)
    monkeypatch.setattr(belote_learner, "SAVED_EVERY", 0)
    first = [Stage(tmp_path, name, 0, 20, (1e-3, 1e-3), 8) for name in (BIDDER, CARDS)]
    for stage in first:
        belote_solved.make(belote_stages.SOLVED[stage.name][0], stage.solved, 4)
        belote_learner.train(BELOTE, stage, lambda _: None)

    def stop(_):
        raise KeyboardInterrupt

    for before in first:
        stage, counts = Stage(tmp_path, before.name, 1, 60, (1e-3, 1e-4), 4), []
        belote_learner.train(BELOTE, stage, lambda _: None)
        whole = load_arrays(stage.path)[0]
        stage.path.unlink()
        with pytest.raises(KeyboardInterrupt):
            belote_learner.train(BELOTE, stage, stop)
        assert stage.state.exists()
        belote_learner.train(BELOTE, stage, counts.append)
        assert counts == [20, 20, 20]
        assert all((x == whole[name]).all() for name, x in load_arrays(stage.path)[0].items())
        assert (whole["weights_0"] != load_arrays(before.path)[0]["weights_0"]).any()


def test_the_duels_with_colver_come_as_json():
    command = [sys.executable, BENCHMARKS / "colver_duels.py", "--deals", "3", "--json"]
    done = subprocess.run([*command, "cards", "bidding"], capture_output=True, check=True)
    cards, bidding = json.loads(done.stdout)
    assert (cards["duel"], cards["other"]["cards"]) == ("cards", "colver:isdd")
    assert (bidding["duel"], bidding["deals"]) == ("bidding", 3)
    assert bidding["one"]["cards"] == bidding["other"]["cards"]
    assert all(0 <= each[x] <= 1 for each in (cards, bidding) for x in ("won", "matches_won"))


def test_a_duel_credits_each_leg_to_the_side_that_held_those_cards():
    duels = runpy.run_path(str(BENCHMARKS / "colver_duels.py"))
    played = duels["play"](duels["at_cards"]("network", "random", "steady"), 0, 0, slice(0, 100))
    scores = duels["scores_of"](Steps.of_lists(played.steps))
    ours, theirs = map(duels["figures_of"], (scores, scores[..., ::-1]))
    assert ours["points_interval"][0] > 50
    assert ours["matches_won"] > ours["won"] > 0.6
    assert theirs["won"] == pytest.approx(1 - ours["won"])
