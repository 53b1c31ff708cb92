"""Networks: their targets, their training, and the agents and judges made of them."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import torch
from helpers import as_lists

from plylake import api
from plylake.agents import networks
from plylake.agents.field import by_mover, in_lockstep
from plylake.agents.networks import NetworkPolicy, blind_spot
from plylake.agents.training.lessons import negamax_targets
from plylake.agents.training.model import Model
from plylake.agents.training.runs import CHECKPOINTS, Run, checkpoint_games, train_runs
from plylake.agents.training.worker import train
from plylake.games.backgammon.rules import BACKGAMMON
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.othello.rules import OTHELLO
from plylake.judges.finding import shipped_judge
from plylake.rules.kernel_engine import engine_of
from plylake.rules.playout import random_games
from plylake.rules.registry import installed
from plylake.rules.replay import Steps, replay
from plylake.search.network import Network
from plylake.search.polish import polished

PROFILES = {spec.name: spec.profile for spec in installed() if spec.profile}
SMALL = replace(PROFILES["connect_four"], channels=(4,), hidden=(8,), batch=32, head_start=4)


def untrained(game, seed=0):
    torch.manual_seed(seed)
    return Model(game.view, PROFILES[game.name])


def positions(game, count=5):
    played = replay(game, random_games(game, count))
    return played.states[played.by_a_seat]


def play_games(game, policies, opening, lineups, seeds):
    return in_lockstep(game, partial(by_mover, game, policies), lineups, seeds, opening=opening)


def targets(movers, n_steps, cuts=()):
    """For one game that seat 0 wins, in which the best value at move m is m / 10."""
    moves = np.arange(len(movers))
    found = negamax_targets(
        0 * moves, np.array(movers), moves / 10, np.isin(moves, cuts), np.array([[1, -1]]), n_steps
    )
    return pytest.approx(found.tolist())


def test_a_targets_sign_flips_only_when_the_mover_changes():
    assert targets([0, 1, 0, 1], 1) == [-0.1, -0.2, -0.3, -1]
    assert targets([0, 0, 1, 1], 1) == [0.1, -0.2, 0.3, -1]
    assert targets([0, 1, 1, 0, 0], 3) == [0.3, -0.4, -1, 1, 1]


def test_a_target_stops_at_a_random_move_and_at_the_end_of_its_own_game():
    assert targets([0, 1, 0, 1, 0], 9, cuts=[2]) == [0.2, -0.2, 1, -1, 1]
    games, movers, results = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), [[1, -1], [-1, 1]]
    found = negamax_targets(games, movers, np.zeros(4), np.zeros(4), np.array(results), 2)
    assert found.tolist() == [1, -1, -1, 1]


@pytest.mark.parametrize("game", [CONNECT_FOUR, BACKGAMMON], ids=lambda game: game.name)
def test_numpy_gives_what_torch_gives_and_survives_the_disk(game, tmp_path):
    model, views = untrained(game), engine_of(game).choices(positions(game)).views
    model.exported().save(tmp_path / "net.npz", {})
    network, _ = Network.load(game, tmp_path / "net.npz")
    assert np.allclose(network(views), model.outputs(views), atol=1e-5)
    assert network(views).std() > 0.01
    with pytest.raises(api.PlylakeError, match="does not hold a network for othello"):
        Network.load(OTHELLO, tmp_path / "net.npz")


def test_a_view_shows_the_board_after_the_move_from_the_movers_side():
    start = replay(OTHELLO, Steps.of_lists([OTHELLO.parse("f5d6")])).states[1:]
    options, views, *_ = engine_of(OTHELLO).choices(start)
    view = views[options.actions.tolist().index(OTHELLO.parse_move("d6"))]
    squares = [" ".join(map(OTHELLO.notation, np.flatnonzero(view[:, :, n]))) for n in (0, 1, 3)]
    assert squares == ["d4 d5 d6", "e4 e5 f5", "c3 c4 c5 c6 c7"]


@pytest.mark.parametrize("profile", PROFILES.values(), ids=PROFILES)
def test_nineteen_checkpoints_are_evenly_spaced_in_the_logarithm(profile):
    games = np.array(checkpoint_games(profile.full.training, profile.head_start))
    assert (len(games), games[0], games[-1]) == (19, 0, profile.full.training)
    steps = np.diff(np.log(games + profile.head_start))
    assert steps.min() > 0.95 * steps.max()


def test_an_interrupted_run_ends_with_the_same_weights_and_another_seed_does_not(tmp_path):
    def interrupt(games, seen=[]):  # noqa: B006
        seen.append(games)
        if sum(seen) > 25:
            raise KeyboardInterrupt

    whole, broken = (Run("a", 60, str(tmp_path / folder)) for folder in ("whole", "broken"))
    other = Run("b", 60, str(tmp_path / "other"))
    with pytest.raises(KeyboardInterrupt):
        train(CONNECT_FOUR, SMALL, broken, interrupt)
    assert broken.checkpoint(5).exists() and not broken.is_finished
    for run in (whole, broken, other):
        train(CONNECT_FOUR, SMALL, run, lambda _: None)
    first, again, unlike = (
        Network.load(CONNECT_FOUR, run.checkpoint())[0].weights[0] for run in (whole, broken, other)
    )
    assert (first == again).all()
    assert not (first == unlike).any()
    assert len(list((tmp_path / "broken").iterdir())) == CHECKPOINTS


@pytest.mark.slow
@pytest.mark.parametrize(("game", "games"), [(OTHELLO, 150), (BACKGAMMON, 200)])
def test_self_play_soon_beats_the_untrained_network(game, games, tmp_path):
    run, profile = Run("a", games, str(tmp_path)), PROFILES[game.name]
    train(game, replace(profile, channels=profile.channels[:1]), run, lambda _: None)
    policies = [NetworkPolicy(Network.load(game, run.checkpoint(n))[0]) for n in (0, 18)]
    lineups = np.tile([[0, 1], [1, 0]], (40, 1))
    played = replay(game, play_games(game, policies, profile.opening, lineups, np.arange(80) // 2))
    assert np.mean(played.payoffs[lineups == 1] > 0) > 0.65


def test_a_workers_failure_is_reported_in_one_line(tmp_path):
    run = Run("a", 10, str(tmp_path), teacher=str(tmp_path / "gone.npz"))
    with pytest.raises(api.PlylakeError, match=r"Training stopped: \S*gone.npz is missing"):
        train_runs("connect_four", [run], lambda _: None)


def test_workers_finish_their_runs_and_tell_of_every_game(tmp_path):
    runs, played = [Run(name, 20, str(tmp_path / name)) for name in "abc"], []
    train_runs("connect_four", runs, played.append)
    assert sum(played) == 60
    assert all(run.is_finished for run in runs)


def test_handicaps_change_the_moves_as_much_as_they_say():
    network, states = untrained(CONNECT_FOUR).exported(), positions(CONNECT_FOUR, 60)
    seeds = np.random.default_rng(0).integers(2**63, size=len(states)).astype(np.uint64)

    def agreement(**handicap):
        moves = NetworkPolicy(network, **handicap).choose(CONNECT_FOUR, states, seeds)
        return np.mean(moves == NetworkPolicy(network).choose(CONNECT_FOUR, states, seeds))

    by_chance = np.mean(1 / engine_of(CONNECT_FOUR).options(states).counts)
    assert agreement(lapse=0.5) == pytest.approx(0.5 + by_chance / 2, abs=0.04)
    assert agreement(temperature=100) == pytest.approx(by_chance, abs=0.04)
    assert agreement(temperature=1e-6) > 0.99
    small, whole = (blind_spot(CONNECT_FOUR, cells, seed=1) for cells in (4, 42))
    assert (~small).sum() == 4
    assert agreement(visible=whole) == pytest.approx(by_chance, abs=0.04)
    assert by_chance + 0.1 < agreement(visible=small) < 0.95


def test_both_legs_of_a_match_get_the_same_dice():
    policies = [NetworkPolicy(untrained(BACKGAMMON, seed).exported()) for seed in (0, 1)]
    games = play_games(BACKGAMMON, policies, 0, np.array([[0, 1], [1, 0], [0, 1]]), [7, 7, 8])
    first, second, third = as_lists(games)
    assert first[:40:2] == second[:40:2] != third[:40:2]
    assert first[1:40:2] != second[1:40:2]


def test_rungs_are_picked_at_the_same_ratings_within_what_every_way_reaches():
    def agent(way, level):
        return networks.Contestant(f"{way}-0-{level:02}", way, "run", "", {"run": 0})

    ratings = {agent("wide", n).name: 50 * n for n in range(19)}
    ratings |= {agent("narrow", n).name: 700 - 25 * n for n in range(21)}
    agents = [agent(name.split("-")[0], int(name[-2:])) for name in ratings]
    picked = networks.pick_rungs(agents, ratings)
    assert [ratings[each.name] for each in picked] == [200, 300, 400, 500, 600, 700] * 2
    assert [each.dials["rung"] for each in picked] == [1, 2, 3, 4, 5, 6] * 2


def test_backgammons_judge_makes_the_points_that_the_opening_books_make():
    book = ["31: 8/5 6/5", "42: 8/4 6/4", "61: 13/7 8/7", "53: 8/3 6/3", "65: 24/13"]
    bad = ["31: 6/2", "42: 8/2", "61: 8/1", "53: 6/1 6/3", "65: 8/2 6/1"]
    played = replay(BACKGAMMON, Steps.of_lists([BACKGAMMON.parse(each) for each in book + bad]))
    seated = played.by_a_seat
    loss = (
        shipped_judge(BACKGAMMON).verdicts(played.states[seated], played.steps.actions[seated]).loss
    )
    assert loss[:5].tolist() == [0] * 5
    assert loss[5:].min() > 0.08


@pytest.mark.slow
def test_more_self_play_teaches_a_random_network_to_beat_what_it_was():
    rng, sizes = np.random.default_rng(0), (*BACKGAMMON.view.shape, 32, 16, 1)
    weights = tuple(rng.normal(0, 0.1, shape).astype(np.float32) for shape in pairwise(sizes))
    raw = Network(weights, tuple(np.zeros(size, np.float32) for size in sizes[1:]))
    (taught,) = polished(BACKGAMMON, raw, run="test", snapshots=[2000], advance=lambda _: None)
    policies = [NetworkPolicy(each) for each in (taught, raw)]
    games = play_games(BACKGAMMON, policies, 0, np.tile([0, 1], (60, 1)), np.arange(60))
    assert (replay(BACKGAMMON, games).payoffs[:, 0] > 0).mean() > 0.8
