"""Belote's solver, beliefs and sampled deals."""

import csv
from functools import cache

import colver
import numpy as np
import pytest
from typer.testing import CliRunner

from plylake import api
from plylake.cli.commands import app
from plylake.games.belote.auction import PASS
from plylake.games.belote.cards import card_name
from plylake.games.belote.ladder import NETWORKS
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.beliefs import (
    by_bidding,
    by_constraints,
    by_network_in,
    drawn_deals,
)
from plylake.games.belote.search.double_dummy import outcomes
from plylake.games.belote.state import PLAYING, as_seen
from plylake.judges.finding import shipped_judge
from plylake.rules.interface import OVER
from plylake.rules.kernel_engine import engine_of
from plylake.rules.playout import random_games
from plylake.rules.replay import Steps, final_positions, replay

ENGINE = engine_of(BELOTE)
SEATS = ("north", "east", "south", "west")
HEADER = "north,east,south,west,trump,leader\n"
SORTED = ",".join(" ".join(rank + suit for rank in "789JQKTA") for suit in "SHDC")


@pytest.fixture(scope="module")
def states():
    played = replay(BELOTE, random_games(BELOTE, 40, seed=2)).states
    return played[played["phase"] == PLAYING]


@pytest.mark.parametrize("deals", [32, pytest.param(200, marks=pytest.mark.slow)])
def test_the_solver_agrees_with_colver_on_every_lead(lake, deals):
    rows, expected = [], []
    for seed in range(deals):
        trump, leader = seed % 4, seed // 4 % 4
        env = colver.Env.deal(dealer=(leader + 3) % 4, seed=seed)
        hands = (" ".join(map(card_name, hand)) for hand in env.get_hands())
        rows.append(",".join([*hands, "SHDC"[trump], SEATS[leader]]))
        for action in (1 + trump, 0, 0, 0):
            env.step(action)
        expected.append({card_name(card): x for card, x in env.solve_scores()["scores"]})
    solved = api.solve("belote", lake.write("deals.csv", HEADER + "\n".join(rows)))
    assert [each.by_move for each in solved] == expected
    best = [(min if n // 4 % 2 else max)(each.values()) for n, each in enumerate(expected)]
    assert [x.score for x in solved] == [x.by_move[x.move] for x in solved] == best
    assert {0, 252} < set(best)


def test_late_in_a_deal_it_agrees_with_plain_minimax(states):
    @cache
    def minimax(stored):
        state = np.frombuffer(stored, BELOTE.state)
        if state["actor"][0] == OVER:
            return state["points"][0, 0] if state["tricks"][0, 0] else -90
        actions = ENGINE.options(state).actions
        after = ENGINE.play(state.repeat(len(actions)), actions)
        return (min if state["actor"][0] % 2 else max)(minimax(x.tobytes()) for x in after)

    late = states[np.bitwise_count(states["played"]) >= 21][:160]
    assert outcomes(late).tolist() == [minimax(each.tobytes()) for each in late]


def test_the_judge_values_a_card_for_its_movers_team_in_the_middle_of_a_trick():
    for seed in range(12):
        env, rng = colver.Env.deal(dealer=3, seed=seed), np.random.default_rng(seed)
        steps = [card for hand in env.get_hands() for card in hand]
        for action in (1, 0, 0, 0, *[None] * (5 + seed)):
            steps.append(rng.choice(env.legal_actions()) if action is None else PASS + action)
            env.step(int(steps[-1] % PASS))
        found = shipped_judge(BELOTE).value(
            final_positions(BELOTE, replay(BELOTE, Steps.of_lists([steps])))
        )
        points = (162 - found.values if env.current_player() % 2 else found.values).clip(0)
        assert dict(zip(found.options.actions, points, strict=True)) == dict(
            env.solve_scores()["scores"]
        )


def test_the_command_gives_every_trump_and_reads_its_own_output(lake):
    file = lake.write("a.csv", f"{HEADER}{SORTED},S,north\n{SORTED},♥,W\n")
    done = CliRunner().invoke(app, ["solve", "belote", str(file), "--csv", "--every-trump"])
    first, second = csv.DictReader(done.stdout.splitlines())
    assert [first[name] for name in ("score", *"SHDC")] == ["252", "252", "0", "252", "0"]
    assert (second["score"], second["leader"], second["cards"][:4]) == ("0", "west", "AC:0")
    assert [x.score for x in api.solve("belote", lake.write("b.csv", done.stdout))] == [252, 0]


def test_a_title_and_other_columns_are_passed_over(lake):
    text = f"Club night\n#,{HEADER}\n# a comment\n#1,{SORTED},♠\ufe0f,north\n,,,,,,\n"
    assert [(x.line, x.score) for x in api.solve("belote", lake.write("a.csv", text))] == [(5, 252)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{SORTED},S,north", "needs one column called north"),
        (HEADER, "has no deals"),
        (f"{HEADER}{SORTED.replace('7H', '7S')},S,north", "line 2: 7S is dealt twice"),
        (f"{HEADER}{SORTED.replace('7H', 'pass')},S,north", "expected 8 cards for east"),
        (f"{HEADER}{SORTED},X,north", "as the trump, found 'x'"),
        (f"{HEADER}{SORTED},S", "west to lead, found ''"),
    ],
)
def test_a_wrong_row_is_named(lake, text, cause):
    with pytest.raises(api.PlylakeError, match=cause):
        api.solve("belote", lake.write("a.csv", text))


def holdings(hands):
    return hands[..., None] >> np.arange(32) & 1


@pytest.mark.parametrize("belief", [by_constraints, by_bidding, "network"])
def test_drawn_deals_fit_all_that_the_mover_has_seen(states, belief):
    belief = by_network_in(NETWORKS / "beliefs.npz") if belief == "network" else belief
    seen = as_seen(states)
    chances = belief(seen)
    assert not (chances * holdings(seen["barred"])).any()
    assert chances.sum(axis=1) == pytest.approx(1 - holdings(seen["dealt"]).sum(axis=1))
    dealt = drawn_deals(seen, chances, np.arange(len(seen)), 10)
    assert (holdings(dealt).sum(axis=2) == 1).all()
    assert (np.bitwise_count(dealt) == 8).all()
    assert (dealt & seen["dealt"][:, None] == seen["dealt"][:, None]).all()
    assert not (dealt & (seen["barred"] & ~seen["played"][:, None])[:, None]).any()


def test_cards_are_drawn_about_as_often_as_they_are_believed(states):
    seen = as_seen(states[:32:4])
    chances = by_bidding(seen)
    drawn = holdings(drawn_deals(seen, chances, np.arange(8), 4000) & ~seen["dealt"][:, None])
    assert np.abs(drawn.mean(axis=1) - chances).max() < 0.08
    assert np.ptp(chances[0][chances[0] > 0]) > 0.3
