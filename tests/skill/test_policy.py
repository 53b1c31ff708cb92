"""The people's policy: its arithmetic, its traits, and that it never reads whom it learnt from."""

import hashlib

import numpy as np
import polars as pl
import pytest

from plylake.games.chess.rules import CHESS
from plylake.games.othello.rules import OTHELLO
from plylake.rules.replay import Steps, replay
from plylake.skill.policy import logit
from plylake.skill.policy.logit import LANES, Choices
from plylake.skill.policy.model import Policy
from plylake.skill.policy.names import NamedMoves
from plylake.skill.policy.traits import LegalMoves
from plylake.skill.scoring.ranking import most_each

SLOTS = 2**16


def two_options(played):
    """Each move chooses between the slots 1 and 2."""
    traits = np.tile(np.array([[1], [2]], np.uint32), (len(played), 1))
    return Choices(traits, 2 * np.arange(len(played) + 1), np.asarray(played, np.int64))


def test_it_learns_the_odds_that_the_moves_were_drawn_with():
    rng = np.random.default_rng(0)
    skills = rng.normal(size=40_000)
    played = rng.random(len(skills)) < 1 / (1 + np.exp(-(0.5 + skills)))
    table = logit.new_table(4)
    logit.learn(table, two_options(played), skills, np.ones((len(skills), LANES)))
    chances = np.exp(logit.log_likelihoods(table, two_options([1]), np.array([3])))
    assert chances.ravel() == pytest.approx([0.378, 0.622, 0.818], abs=0.03)


def test_a_lane_learns_nothing_from_the_moves_that_are_kept_from_it():
    teaches = np.ones((200, LANES))
    teaches[100:, 2] = 0
    tables = [logit.new_table(4) for _ in range(2)]
    for table, later in zip(tables, (0, 1), strict=True):
        logit.learn(table, two_options([0, 1] * 50 + [later] * 100), np.ones(200), teaches)
    is_same = (tables[0] == tables[1]).all(axis=0)
    assert np.flatnonzero(is_same).tolist() == [2, 10, 18, 26]


def moves_of(game, text):
    actions = replay(game, Steps.of_lists([game.parse(text)])).steps.actions
    plies = np.arange(len(actions))
    rows = {"game_id": 1, "ply": plies, "move_no": plies // 2 + 1, "action": actions}
    return pl.DataFrame(rows).with_columns(wanted=True, chance=pl.lit(None, pl.List(pl.Int32)))


def named(*games):
    rows = [(game, ply, x) for game, text in enumerate(games) for ply, x in enumerate(text.split())]
    rows = pl.DataFrame(rows, ["game_id", "ply", "notation"], orient="row")
    return rows.with_columns(seat=pl.col("ply") % 2, move_no=pl.col("ply") // 2 + 1, wanted=True)


def any_policy(game, names=()):
    weights = np.random.default_rng(0).integers(-50, 50, (SLOTS, 2)).astype(np.int16)
    return Policy(game, "policy-test", names, weights, np.empty(0, np.uint32))


def test_an_othello_opening_reads_the_same_whichever_way_the_board_is_turned():
    usual, turned, mirrored = (
        any_policy("othello").facts(moves_of(OTHELLO, text))["strong_log_likelihood"].to_numpy()
        for text in ("f5 d6 c3 d3 c4 f4", "c4 e3 f6 e6 f5 c5", "e6 f4 c3 c4 d3 d6")
    )
    assert len(set(usual.round(4))) == 6
    assert turned == pytest.approx(usual, abs=1e-5)
    assert mirrored == pytest.approx(usual, abs=1e-5)


def test_the_chances_of_all_legal_moves_add_up_to_one():
    replies = [f"{x}{y}" for x in "abcdefgh" for y in (5, 6)] + ["Na6", "Nc6", "Nf6", "Nh6"]
    policy = any_policy("chess")
    facts = pl.concat(policy.facts(moves_of(CHESS, f"e4 {x}")).filter(ply=1) for x in replies)
    assert facts.select(pl.col("^.*likelihood$").exp().sum()).row(0) == pytest.approx((1, 1, 1))


def test_a_forced_move_has_no_facts():
    facts = any_policy("chess").facts(moves_of(CHESS, "e4 f6 Qh5+ g6 Qh3"))
    assert facts["ply"].to_list() == [0, 1, 2, 4]


def test_names_are_read_in_any_case_and_a_game_of_unknown_ones_is_left_unread():
    policy = any_policy("duel", ("a1", "a2", "b1"))
    facts = policy.facts(named("a1 b1 zz a2", "A1 B1 ZZ A2", "q16 a1 r4 d17"))
    assert facts["game_id", "ply"].rows() == [(x, ply) for x in (0, 1) for ply in (0, 1, 3)]
    assert facts[:3, 3:].equals(facts[3:, 3:])


@pytest.mark.parametrize("text", ["a1 b1 a2 a1", "b1"])
def test_a_moves_facts_do_not_depend_on_later_moves_or_other_games(text):
    policy = any_policy("duel", ("a1", "a2", "b1"))
    alone, among = policy.facts(named(text)), policy.facts(named("a2 a2 b1", f"{text} b1 b1"))
    assert among.filter(game_id=1)[: len(alone), 3:].equals(alone[:, 3:])


@pytest.mark.parametrize(
    ("describer", "moves", "digest"),
    [
        (lambda: LegalMoves(OTHELLO), lambda: moves_of(OTHELLO, "f5 d6 c3 d3 c4 f4"), "70c9e7ce"),
        (
            lambda: LegalMoves(CHESS),
            lambda: moves_of(CHESS, "e4 d5 exd5 Qxd5 Nc3 Qe5+"),
            "efb2051a",
        ),
        (
            lambda: NamedMoves(["a1", "a10", "b2", "pass"]),
            lambda: named("a1 b2 pass a10"),
            "c2a8e507",
        ),
    ],
)
def test_traits_keep_the_slots_that_stored_policies_have_their_weights_in(describer, moves, digest):
    _, choices = describer().choices(moves(), SLOTS)
    assert hashlib.sha256(np.sort(choices.traits).tobytes()).hexdigest()[:8] == digest


def test_the_limit_on_each_player_keeps_the_total_within_bounds():
    counts = np.array([1, 2, 10, 100])
    assert [most_each(counts, total) for total in (2, 7, 9, 23, 1000)] == [1, 2, 3, 10, 100]


def test_a_shape_of_places_has_the_same_traits_wherever_it_lies_and_however_it_is_turned():
    describer = NamedMoves([f"{x}{y}" for x in "abcdefghijk" for y in range(1, 12)])

    def wide_shape(text):
        _, choices = describer.choices(named(text), SLOTS)
        return choices.traits[choices.offsets[-2] + choices.played[-1], -3]

    assert wide_shape("e5 f5 f6") == wide_shape("g8 g7 h7") != wide_shape("f5 e5 f6")
    assert wide_shape("f5 e5 e5 f5 f6") == wide_shape("e5 f5 f6")
