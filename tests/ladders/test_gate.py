"""What a league measures, and which ladders are let through."""

import numpy as np
import polars as pl
import pytest

from plylake import api
from plylake.agents.field import Field
from plylake.agents.training.runs import CHECKPOINTS
from plylake.ladders import league
from plylake.ladders.bradley_terry import Comparisons, fit_ratings
from plylake.ladders.checkpoints import Climb
from plylake.ladders.league import play_league
from plylake.ladders.rating import rate_from_results
from plylake.rules.lockstep import play_out
from plylake.rules.registry import get_game
from plylake.rules.replay import Steps
from plylake.search.network import Network
from plylake.warehouse.workspace import Workspace

CALL, RAISE, FOLD = range(3)


def climb(*ratings, error=1):
    return Climb.of(np.array([ratings], float), np.full((1, len(ratings)), error))


def test_concordance_is_the_share_of_pairs_in_training_order():
    assert climb(0, 10, 20, 30) == Climb(elo_range=30, concordance=1, start=1)
    assert climb(0, 20, 10, 30).concordance == pytest.approx(5 / 6)
    assert climb(30, 20, 10, 0) == Climb(elo_range=30, concordance=0, start=None)


def test_a_ladder_climbs_from_where_it_stays_above_the_untrained_network():
    assert climb(0, 9, 1, 8, 20, 30).start == 3


def test_a_rise_within_the_noise_is_refused_though_it_is_in_order():
    assert climb(0, 1, 2, 3, error=0.1).fault is None
    assert "not measurably stronger" in climb(0, 1, 2, 3, error=10).fault


def test_intervals_fit_the_scatter_of_small_stakes_whose_luck_cancels_in_a_match():
    rng, truth, inside = np.random.default_rng(0), np.linspace(-20, 20, 40), []
    for seed in range(10):
        fixtures = league.schedule(len(truth), 60, seed=seed)
        lineups = fixtures["lineup"].to_numpy()
        cards = np.repeat(rng.normal(0, 0.1, len(lineups) // 2), 2)
        first = 1 / (1 + 10 ** (np.diff(truth[lineups])[:, 0] / 400))
        first += cards + rng.normal(0, 0.05, len(lineups))
        seats = {
            "game_id": np.arange(lineups.size) // 2,
            "match_id": np.repeat(fixtures["match_id"].to_list(), 2),
            "team": np.arange(lineups.size) % 2,
            "player_id": lineups.ravel(),
            **dict.fromkeys(("score", "payoff"), np.column_stack([first, 1 - first]).ravel()),
        }
        results = Comparisons.of(pl.DataFrame(seats))
        fit = fit_ratings(results)
        inside += list(np.abs(fit.rating - 1500 - truth[results.players]) < fit.margin)
    assert np.mean(inside) == pytest.approx(0.9, abs=0.04)


def test_the_gate_refuses_a_ladder_of_untrained_networks(home):
    game, rng = get_game("connect_four"), np.random.default_rng(0)
    folder = Workspace.create(home).ladder(game.name, "ladder") / "run0"
    for number in range(CHECKPOINTS):
        weights = [rng.normal(size=shape).astype("f4") for shape in ((168, 16), (16, 1))]
        network = Network(tuple(weights), (np.zeros(16, "f4"), np.zeros(1, "f4")))
        network.save(folder / f"{number:02}.npz", {})
    with pytest.raises(api.PlylakeError, match="refused as flat: only"):
        api.ladder(game.name, kind="checkpoints", agents=CHECKPOINTS, games=100, home=home)
    assert "refused as flat" in Workspace.open(home).refusal(game.name, "ladder").read_text()
    # They do differ in strength. It is only that training had nothing to do with it.
    assert api.sql("select max(rating) - min(rating) from ratings", home=home).item() > 200


def test_a_leduc_player_who_wins_more_hands_but_loses_chips_ranks_below(home):
    game, workspace = get_game("leduc_holdem"), Workspace.create(home)

    def play(lineups, seeds):
        def choose(turn):
            """The maniac always raises. The rock plays on only with a king or a pair."""
            states = turn.states
            facts = game.adapter.measure(states, np.zeros(len(states), int))
            bold = np.where(states["legal_action_mask"][:, RAISE], RAISE, CALL)
            timid = np.where(facts["faced_raise"], FOLD, CALL)
            is_maniac = lineups[turn.games, states["actor"]] == 0
            return np.where(is_maniac | (facts["hand"] >= 2), bold, timid)

        return Steps.of_lengths(*play_out(game, seeds, choose)[:2])

    field = Field(["maniac", "rock"], play, None, games_per_task=2000)
    players = pl.DataFrame({"name": field.names, "family": "scripted"})
    play_league(workspace, game, "duel", field, players, league.schedule(2, 1000, seed=0))
    rate_from_results(workspace, game.name, "duel")
    query = """
        select avg((payoff > 0)::int) as hands, avg(payoff) as chips, min(ratings.rating) as elo
        from seats join players using (player_id) join ratings using (player_id)
        group by name order by name
    """
    maniac, rock = api.sql(query, home=home).to_dicts()
    assert maniac["hands"] > 2 * rock["hands"]
    assert maniac["chips"] < -0.3
    assert rock["elo"] - maniac["elo"] == pytest.approx(
        400 * np.log10((13 + rock["chips"]) / (13 + maniac["chips"])), abs=0.3
    )
