"""The tree search, and the agent that is made of it."""

import numpy as np
import pytest
import torch
from helpers import WIPEOUT, after, legal, payoff

from plylake.agents.alphazero.family import Player, Recipe
from plylake.agents.alphazero.model import Model
from plylake.agents.alphazero.worker import self_play, turned_policy
from plylake.agents.training.tensors import turned
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.four_in_a_row.rules import FOUR_IN_A_ROW
from plylake.games.othello.rules import OTHELLO
from plylake.rules.interface import OVER
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import play_out
from plylake.rules.playout import random_games
from plylake.rules.registry import get_game
from plylake.rules.replay import Steps, final_positions, replay
from plylake.search.endgames import endgame_of
from plylake.search.mcts import search

SEEDS = np.arange(1, 2000, dtype=np.uint64) * np.uint64(2**40 + 7)


def blind(game, worth=0.0, liked=(), calls=None):
    """A network that says the same of every position."""

    def evaluate(views):
        outputs = np.zeros((len(views), game.view.actions + 1), np.float32)
        outputs[:, list(liked)], outputs[:, -1] = 50, worth
        if calls is not None:
            calls.append(views)
        return outputs

    return evaluate


def position(game, moves, count=1):
    return np.repeat(
        final_positions(game, replay(game, Steps.of_lists([game.parse(moves)]))), count
    )


def positions(game, count):
    played = replay(game, random_games(game, count, seed=3))
    return played.states[played.by_a_seat]


def minimax(game, state, seat):
    if state["actor"] == OVER:
        return payoff(game, state, seat)
    each = [minimax(game, after(game, state, action), seat) for action in legal(game, state)]
    return max(each) if state["actor"] == seat else min(each)


def test_a_wipeout_is_scored_as_a_finished_game_whatever_the_network_says():
    last, calls = OTHELLO.parse(WIPEOUT)[-1], []
    network = blind(OTHELLO, 0.7, calls=calls)
    found = search(OTHELLO, network, position(OTHELLO, WIPEOUT[:-2]), SEEDS[:1], 40)
    best = found.options.best(found.ranks)[0]
    assert (found.options.actions[best], found.worths[best]) == (last, 1)
    assert np.concatenate(calls)[..., :2].any(axis=(1, 2)).all()  # both sides always have a disc


@pytest.mark.parametrize("simulations", [2, 8, 64])
def test_a_wipeout_is_avoided_even_when_the_network_is_set_on_it(simulations):
    fatal, states = OTHELLO.parse(WIPEOUT)[-2], position(OTHELLO, WIPEOUT[:-4], 20)
    network = blind(OTHELLO, liked=[fatal])
    if simulations == 2:
        found = search(OTHELLO, network, states, SEEDS[:20], simulations)
        assert (found.options.actions[found.options.best(found.ranks)] == fatal).all()
    chosen = Player(network, simulations).choose(OTHELLO, states, SEEDS[:20])
    assert set(chosen) <= set(legal(OTHELLO, states[0])) - {fatal}


def test_a_wipeout_is_avoided_even_where_the_solver_sees_all_lost():
    states = OTHELLO.position("OOOOOOOOOOOOO-O-OOOOOOOOOOOXOOOOOO-OO-O--OOOO-OO--OOOOOOOOOOOO-O X")
    endgame = endgame_of(OTHELLO)
    assert set(endgame.payoffs(states)) == {-64}
    (chosen,) = Player(blind(OTHELLO), 2, endgame, 20).choose(OTHELLO, states, SEEDS[:1])
    played = after(OTHELLO, states[0], chosen)
    assert OVER not in [after(OTHELLO, played, x)["actor"] for x in legal(OTHELLO, played)]


def test_where_every_move_allows_the_worst_one_is_still_played():
    states = position(CONNECT_FOUR, "44553")
    assert Player(blind(CONNECT_FOUR), 4).choose(CONNECT_FOUR, states, SEEDS[:1])[0] in range(7)


@pytest.mark.parametrize("solves", [True, False], ids=["solver", "search alone"])
def test_in_a_lost_ending_the_agent_picks_the_move_that_loses_least(solves):
    states = positions(OTHELLO, 80 if solves else 200)
    states = states[engine_of(OTHELLO).horizons(states) == (6 if solves else 2)]
    worths = [
        {x: minimax(OTHELLO, after(OTHELLO, s, x), s["actor"]) for x in legal(OTHELLO, s)}
        for s in states
    ]
    lost = [n for n, x in enumerate(worths) if min(x.values()) + 2 < max(x.values()) < 0]
    assert len(lost) > 10
    network = blind(OTHELLO, 0.5)
    player = Player(network, 2, endgame_of(OTHELLO), 6) if solves else Player(network, 400)
    chosen = player.choose(OTHELLO, states[lost], SEEDS[: len(lost)])
    assert [worths[n][x] for n, x in zip(lost, chosen, strict=True)] == [
        max(worths[n].values()) for n in lost
    ]


def test_a_batch_is_searched_as_each_position_would_be_alone_in_as_few_calls():
    def network(views):
        calls.append(len(views))
        sums = (views.reshape(len(views), -1) * np.arange(256)).sum(axis=1)
        return np.sin(sums[:, None] * np.arange(1, 67)).astype(np.float32)

    states, calls = positions(OTHELLO, 1), []
    together = search(OTHELLO, network, states, SEEDS[: len(states)], 12)
    assert len(calls) == 13
    alone = [search(OTHELLO, network, states[[n]], SEEDS[[n]], 12) for n in range(len(states))]
    assert together.policy.tolist() == [share for each in alone for share in each.policy]
    assert together.options.actions[together.options.best(together.ranks)].tolist() == [
        each.options.actions[each.ranks.argmax()] for each in alone
    ]
    assert together.options.total(together.policy) == pytest.approx(1)


def test_search_alone_never_loses_at_tic_tac_toe_from_pgx():
    game = get_game("tic_tac_toe")
    engine, player = engine_of(game), Player(blind(game), 200)

    def choose(turn):
        options = engine.options(turn.states)
        chance = options.actions[options.drawn(turn.seeds % 1000 / 1000)]
        is_ours = turn.states["actor"] == turn.games % 2
        return np.where(is_ours, player.choose(game, turn.states, turn.seeds), chance)

    payoffs = play_out(game, SEEDS[:30], choose).payoffs[np.arange(30), np.arange(30) % 2]
    assert (payoffs.min() >= 0, payoffs.mean() > 0.6) == (True, True)


@pytest.mark.parametrize("game", [OTHELLO, CONNECT_FOUR, FOUR_IN_A_ROW], ids=lambda x: x.name)
def test_a_policy_turns_with_its_board(game):
    engine, states = engine_of(game), positions(game, 3)
    options, views = engine.options(states), torch.from_numpy(engine.views(states))
    policy = torch.zeros(len(states), game.view.actions)
    policy[options.position, options.actions] = 1
    seen = set()
    for symmetry in range(game.view.symmetries):
        board = turned(views, symmetry)
        # Othello's view marks the legal squares. In the others they are the top or empty cells.
        playable = board[..., 3 if game is OTHELLO else 2]
        playable = (playable[:, -1] if game is CONNECT_FOUR else playable).flatten(1)
        assert turned_policy(game.view, policy, symmetry)[:, : playable.shape[1]].equal(playable)
        seen.add(board.numpy().tobytes())
    assert len(seen) == game.view.symmetries


@pytest.mark.parametrize(
    ("game", "blocks", "kernel"), [(OTHELLO, 2, 3), (CONNECT_FOUR, 1, 5), (FOUR_IN_A_ROW, 0, 1)]
)
def test_a_saved_network_says_what_the_one_in_torch_does(game, blocks, kernel):
    torch.manual_seed(0)
    model = Model(game.view, Recipe(blocks=blocks, channels=6, kernel=kernel))
    views = engine_of(game).views(positions(game, 2))
    for _ in range(20):  # so that the normalising is no identity
        model(torch.from_numpy(views))
    expected = model.eval().outputs(views)
    assert model.exported()(views) == pytest.approx(expected, abs=1e-4)
    assert model.frozen().outputs(views) == pytest.approx(expected, abs=1e-4)


def test_self_play_teaches_late_positions_their_exact_worth_to_the_mover():
    states, targets = self_play(OTHELLO, blind(OTHELLO, 0.9), 4, endgame_of(OTHELLO), SEEDS[:8])
    late = engine_of(OTHELLO).horizons(states) <= 5
    exact = [minimax(OTHELLO, state, state["actor"]) for state in states[late]]
    assert len(set(exact)) > 5
    assert 64 * targets[late, -1].astype(float) ** 3 == pytest.approx(exact, abs=0.2)
    assert targets[:, :-1].astype(float).sum(axis=1) == pytest.approx(1, abs=0.01)
