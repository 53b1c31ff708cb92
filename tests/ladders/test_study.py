"""One small study: of a game that only pgx has, of one with kernels, and of cards."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from plylake import api
from plylake.agents.settings import GameCounts
from plylake.agents.training.runs import profile_of
from plylake.cli import output
from plylake.judges.lake import Limits, judge_moves
from plylake.judges.network import NetworkJudge
from plylake.ladders import checkpoints
from plylake.ladders import study as playing
from plylake.ladders.study import record_regrets
from plylake.rules.facts import rule_facts
from plylake.rules.registry import get_game
from plylake.rules.replay import Steps, replay
from plylake.search.network import Network
from plylake.skill.ladder_checks import choose_ladder
from plylake.skill.scoring import study as scoring
from plylake.skill.scoring import tiers as score_tiers
from plylake.warehouse.studies import Sources
from plylake.warehouse.workspace import Workspace
from plylake.workflows import study as study_workflow

BUDGETS = {
    "connect_four": GameCounts(training=120, league=20, observed=34, random=40),
    "leduc_holdem": GameCounts(training=4000, league=200, observed=120, random=200),
    "tic_tac_toe": GameCounts(training=2500, league=100, observed=60, random=200),
}
GATE = checkpoints.Climb.fault


@pytest.fixture(scope="module")
def small():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            playing, "profile_of", lambda game: replace(profile_of(game), quick=BUDGETS[game.name])
        )
        patch.setattr(checkpoints, "RUNS", 2)
        patch.setattr(scoring, "SHUFFLES", 1)
        patch.setattr(score_tiers, "FEWEST_PER_AGENT", 20)
        patch.setattr(checkpoints.Climb, "fault", None)  # so little training need not make a ladder
        yield


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("study") / "Éva's [study]"


@pytest.fixture(scope="module")
def games():
    return list(BUDGETS)


@pytest.fixture(scope="module")
def study(small, games, home):
    return api.study(*games, quick=True, home=home)


@pytest.mark.slow
def test_self_play_learns_a_game_that_only_pgx_has(study):
    (ladder,) = study.ladders.filter(game="tic_tac_toe").to_dicts()
    assert ladder["concordance"] > checkpoints.LEAST_CONCORDANCE
    assert ladder["elo_range"] > 150
    assert 0 < ladder["climbs_from"] < ladder["training_games"] == 2500


@pytest.mark.slow
def test_a_trained_ladder_passes_the_gate(study, home, monkeypatch):
    monkeypatch.setattr(checkpoints.Climb, "fault", GATE)
    size = {"agents": 38, "games": 100, "training_games": 2500}
    ladder = api.ladder("tic_tac_toe", name="quick_checkpoints", home=home, **size)
    assert ladder.concordance == study.ladders.filter(game="tic_tac_toe")["concordance"].item()


@pytest.mark.slow
def test_a_flat_ladder_is_not_trained_on_and_does_not_stop_the_other_games(
    study, home, monkeypatch
):
    flat = study.ladders.filter(game="connect_four")["elo_range"].item()
    fault = property(lambda climb: "it is so" if climb.elo_range == flat else None)
    monkeypatch.setattr(checkpoints.Climb, "fault", fault)
    monkeypatch.setattr(study_workflow, "rebuild_marts", lambda _: None)
    scored = home / "results" / "tic_tac_toe" / "studies" / "quick" / "study_ladders.parquet"
    scored.unlink()
    with pytest.raises(
        api.PlylakeError, match=r"connect_four ladder .* flat.*other games' results"
    ):
        api.study("connect_four", "tic_tac_toe", quick=True, home=home)
    assert scored.exists()

    workspace = Workspace.open(home)
    ladders = ["quick_checkpoints", "quick_ways", "own"]
    marts = SimpleNamespace(game="connect_four", ladders=ladders)
    assert choose_ladder(workspace, marts, None) == "own"
    with pytest.raises(api.PlylakeError, match="refused as flat"):
        choose_ladder(workspace, marts, "quick_checkpoints")


@pytest.mark.slow
def test_every_game_is_scored_with_both_sets_of_features_under_all_three_splits(study, games):
    first = study.accuracy.filter(n_moves=1, labels="measured")
    assert len(first.unique(["game", "features", "split"])) == len(first) == len(games) * 2 * 3
    assert (study.accuracy["accuracy"] <= study.accuracy["within_one"]).all()


@pytest.mark.slow
def test_tiers_show_in_a_card_game(study):
    leduc = study.accuracy.filter(game="leduc_holdem", split="opponent", features="own")
    assert leduc.sort("n_moves")["accuracy"][-1] > 0.3


@pytest.mark.slow
def test_each_way_is_tested_on_every_other(study, home):
    matrix = study.ways.filter(n_moves=1, split="run")
    assert set(matrix["game"]) == {"connect_four"}
    assert len(matrix.unique(["trained_on", "tested_on"])) == 25
    query = """
        select count(*) from tiers where source = 'quick_ways' group by family, dials['rung']
    """
    assert api.sql(query, home=home).to_series().to_list() == [2] * 30


@pytest.mark.slow
def test_a_players_first_moves_run_on_across_hands(study, home):
    moves = api.sql(
        """
        select game_id, seat, raised, hand from leduc_holdem_moves join games using (game_id)
        where player_id = (
            select arg_max(player_id, rating) from tiers
            where game = 'leduc_holdem' and source = 'quick_rungs'
        )
        order by source_order, ply limit 20
        """,
        home=home,
    )
    assert moves["game_id"].n_unique() > 5
    query = """
        select mean_raised, mean_bluff_raised, mean_raised_king
        from leduc_holdem_observation_features where game_id = ? and seat = ? and n_moves = 20
    """
    bluffs = moves["raised"] & (moves["hand"] == 0)
    assert api.sql(query, moves.row(0)[:2], home=home).row(0) == pytest.approx(
        (moves["raised"].mean(), bluffs.mean(), moves.filter(hand=2)["raised"].mean())
    )


@pytest.mark.slow
def test_a_build_leaves_the_leagues_that_only_rate_unjudged(study, games, home):
    assert judge_moves(Workspace.open(home), None, None, Limits()) == 0
    judged = api.sql("select distinct source from facts", home=home).to_series()
    ways = {"quick_ways"} if "connect_four" in games else set()
    assert set(judged) == {"quick_rungs", "quick_random", *ways}


@pytest.mark.slow
def test_the_random_opening_is_nobodys_move(study, home):
    query = "select min(ply) from connect_four_moves where source = 'quick_rungs'"
    assert api.sql(query, home=home).item() == 2


@pytest.mark.slow
def test_density_is_told_for_random_play_and_for_each_tier(study):
    groups = study.density.filter(game="tic_tac_toe").select("players", "tier").unique()
    assert set(groups.rows()) == {("random", None), *(("agents", tier) for tier in range(1, 7))}


@pytest.mark.slow
def test_the_density_mart_counts_each_random_position_once(study, home):
    game = get_game("connect_four")
    query = """
        select list(action order by ply) from moves
        where game = 'connect_four' and source = 'quick_random' group by game_id
    """
    played = replay(game, Steps.of_lists(api.sql(query, home=home).to_series().to_list()))
    facts = rule_facts(game, played.states, played.steps.actions)
    rows = study.density.filter(game="connect_four", players="random")
    assert rows["n_positions"].sum() == len(played.states)
    for share, fact in (
        ("win_available_share", "had_win"),
        ("can_blunder_share", "could_give_win"),
    ):
        assert np.average(rows[share], weights=rows["n_positions"]) == pytest.approx(
            facts[fact].mean()
        )


@pytest.mark.slow
def test_folds_are_told_apart_by_the_cards_that_were_dealt(study, home):
    query = """
        select moves.seat, notation, folded_best_hand, folded_to_raise,
            first(chance[1]) over hand as deal, lag(notation) over hand as before
        from moves join leduc_holdem_move_features using (game_id, ply)
        where moves.source = 'quick_random' and ply < 2
        window hand as (partition by game_id order by ply)
    """
    replies = api.sql(query, home=home).filter(seat=1)
    folded, deal = pl.col("notation") == "fold", pl.col("deal")
    expected = replies.select(
        folded_best_hand=folded & (deal // 10 % 10 > deal // 100),
        folded_to_raise=pl.when(before="raise").then(folded),
    )
    assert expected["folded_best_hand"].any()
    assert replies.select(expected.columns).equals(expected)


@pytest.mark.slow
def test_a_win_taken_counts_only_where_there_was_one(study, home):
    query = """
        select distinct had_win, facts.took_win as won, own.took_win, missed_win
        from facts join pgx_move_features as own using (game_id, ply)
    """
    expected = {(False, False, None, False), (True, True, True, False), (True, False, False, True)}
    assert set(api.sql(query, home=home).rows()) == expected


@pytest.mark.slow
def test_the_reference_judges_a_game_that_has_no_judge_and_gives_the_same_regrets(study, home):
    query = """
        select judge = reference as same, loss, regret from facts join regrets using (game_id, ply)
        where facts.game = ? and regret is not null
    """
    own = api.sql(query, ["tic_tac_toe"], home=home)
    assert own["same"].all()
    assert np.allclose(own["loss"], own["regret"], atol=0.002)
    assert not api.sql(query, ["connect_four"], home=home)["same"].any()


@pytest.mark.slow
def test_a_network_is_refused_as_the_reference_for_its_own_run(study, home):
    workspace, game = Workspace.open(home), get_game("connect_four")
    rung = workspace.ladder(game.name, "quick_checkpoints") / "run1" / "18.npz"
    network, about = Network.load(game, rung)
    judge = NetworkJudge(game, "reference", network, [about["run"]])
    with pytest.raises(api.PlylakeError, match="judge's own training run"):
        record_regrets(workspace, judge, "quick_ways")


@pytest.mark.slow
def test_resuming_a_finished_study_adds_nothing_and_other_flags_are_refused(study, games, home):
    files = set((home / "lake").rglob("*"))
    for name in games:
        game, sources = get_game(name), Sources.of("quick")
        playing.play_study(Workspace.open(home), game, sources, playing.Settings(quick=True))
    assert set((home / "lake").rglob("*")) == files
    Workspace.open(home).study_flags(games[0], "quick_checkpoints").unlink()  # as if removed
    with pytest.raises(api.PlylakeError, match=r"'quick_rungs' .* begun with --quick --seed 0"):
        api.study(games[0], quick=True, seed=1, home=home)


@pytest.mark.parametrize(
    ("game", "text"),
    [
        pytest.param("connect_four", "445", marks=pytest.mark.slow),
        pytest.param("leduc_holdem", "KJQ bet call bet", marks=pytest.mark.slow),
        ("tic_tac_toe", "4 0 8"),
    ],
)
@pytest.mark.slow
def test_a_studys_ladder_trains_a_model_that_rates_a_file(study, home, tmp_path, game, text):
    api.train(game, ladder="quick_rungs", force=True, home=home)
    (tmp_path / "game.txt").write_text(text)
    players = api.estimate(game, "game.txt", home=home)
    assert [(each.player, each.moves) for each in players] == [("1:0", 2), ("1:1", 1)]
    assert players[0].features["mean_loss"] >= 0


@pytest.mark.slow
def test_logs_cannot_take_the_name_of_a_pgx_game_that_was_played(study, home, tmp_path):
    (tmp_path / "logs.yml").write_text("game: tic_tac_toe\nseats: [{player: a}, {player: b}]")
    (tmp_path / "logs.csv").write_text("a,b\nx,y\n")
    with pytest.raises(api.PlylakeError, match="rules that cannot check logs"):
        api.ingest("logs.yml", "logs.csv", home=home)
    api.ingest("logs.yml", "logs.csv", home=tmp_path / "other")
    with pytest.raises(api.PlylakeError, match="holds tic_tac_toe without rules"):
        api.study("tic_tac_toe", home=tmp_path / "other")


@pytest.mark.slow
def test_the_report_and_the_terminal_show_the_same_table(study, games, capsys):
    output.study(study)
    score = study.accuracy.filter(game="tic_tac_toe", labels="measured").row(0, named=True)
    cell = f"{100 * score['accuracy']:.1f} / {100 * score['within_one']:.0f}"
    page = study.report.read_text()
    assert cell in capsys.readouterr().out
    assert f"<td>{cell}</td>" in page
    assert ("Five kinds" in page) == ("connect_four" in games)


@pytest.mark.parametrize(
    ("games", "options"), [([], {}), (["chess"], {}), (["go"], {}), (["othello"], {"name": "../x"})]
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, games, options):
    with pytest.raises(api.PlylakeError):
        api.study(*games, home=tmp_path / "home", **options)
    assert not (tmp_path / "home").exists()


def test_no_two_scored_observations_of_an_agent_share_a_move(monkeypatch):
    monkeypatch.setattr(score_tiers, "FEWEST_PER_AGENT", 1)
    rows = pl.DataFrame({"player": 0, "n_moves": 5, "first_move": [1, 3, 6, 9, 10, 12, 17]})
    assert score_tiers.apart(rows)["first_move"].to_list() == [1, 6, 12, 17]


def test_a_signature_that_names_the_agent_helps_only_when_agents_are_not_held_out():
    rng = np.random.default_rng(0)
    player = np.repeat(np.arange(90), 20)
    rows = pl.DataFrame(
        {
            "player": player,
            "tier": player % 6 + 1,
            "opponent": rng.integers(90, size=len(player)),
            "n_moves": 1,
            "features": pl.DataFrame(rng.random((90, 4))[player]).to_struct(),
        }
    )
    known, new = (
        score_tiers.accuracy(
            rows["tier"], score_tiers.likeliest_tiers(rows, score_tiers.folds(rows, split))
        ).accuracy
        for split in ("opponent", "agent")
    )
    assert known > 0.7
    assert new < 0.3


def test_the_matrix_never_trains_on_the_run_that_it_tests():
    """Only the run and the tier together say what the feature is, so a leak would score well."""
    run, tier, family, _ = np.indices((3, 6, 2, 30)).reshape(4, -1)
    rows = pl.DataFrame(
        {
            "run": run,
            "tier": tier + 1,
            "family": family,
            "opponent": np.arange(len(run)) % 7,
            "n_moves": 1,
            "features": pl.DataFrame(np.eye(18)[6 * run + tier]).to_struct(),
        }
    )
    found = {(split, on): each.accuracy for split, on, each in score_tiers.across_families(rows, 0)}
    assert found == pytest.approx({("run", 0): 1 / 6, ("run", 1): 1 / 6, ("opponent", 0): 1})
