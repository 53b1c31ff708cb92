import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from helpers import ROOT, WIPEOUT, random_othello, write_wthor, wthor_record

from plylake import api
from plylake.games.othello.rules import OTHELLO
from plylake.judges import finding as judges
from plylake.judges.lake import Limits, judge_moves
from plylake.rules.registry import installed
from plylake.warehouse.workspace import Workspace

SHARED = sorted(path.stem for path in (ROOT / "dbt" / "models" / "marts").rglob("*.sql"))
PREFIXES = sorted({spec.shared_marts or spec.name for spec in installed() if spec.rules})
KINDS = ("moves", "move_features", "game_features", "observation_features")
MARTS = [*SHARED, *(f"{prefix}_{kind}" for prefix in PREFIXES for kind in KINDS)]


def test_the_dbt_tests_pass_in_a_workspace_that_was_moved(built_copy):
    assert api.build(source="quick", test=True, home=built_copy).judged == 0


@pytest.mark.parametrize("mart", MARTS)
def test_every_mart_has_rows_a_stated_grain_and_described_columns(built, mart):
    # Othello fills none of these. Their own tests do.
    others = (prefix for prefix in PREFIXES if prefix != "othello")
    if not mart.startswith((*others, "telemetry_", "reference_", "baseline_", "policy_")):
        assert api.sql(f"select count(*) from {mart}", home=built).item() > 0
    columns = api.sql(
        "select comment from duckdb_columns() where table_name = ?", [mart], home=built
    )
    assert len(columns) > 0
    assert all(columns["comment"])
    (yaml,) = [*ROOT.glob(f"dbt/models/**/{mart}.yml"), *built.glob(f"dbt_packages/**/{mart}.yml")]
    assert "One row per" in yaml.read_text()
    assert "- grain:" in yaml.read_text()


def test_an_observation_runs_on_into_the_players_next_game(built):
    moves = api.sql(
        """
        select game_id, move_no, loss, average_loss, n_flipped
        from othello_moves join games using (game_id)
        where player_id = player_id('wof', 'Person 0') order by source_order, ply limit 12
        """,
        home=built,
    )
    assert moves["move_no"].to_list() == [1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 6, 7]
    query = """
        select mean_loss, mean_n_flipped
        from observation_features as f join othello_observation_features using (observation_id)
        where f.game_id = ? and f.seat = 0 and f.n_moves = 12
    """
    choices = moves.filter(moves["average_loss"] > 0)
    assert len(choices) < 12
    assert api.sql(query, [moves["game_id"][0]], home=built).row(0) == pytest.approx(
        (choices["loss"].mean(), moves["n_flipped"].mean())
    )


def test_six_tiers_of_equal_size_follow_measured_elo(built):
    query = "select count(*), min(rating), max(rating) from tiers group by tier order by tier"
    sizes, lowest, highest = api.sql(query, home=built).to_numpy().T
    assert sizes.tolist() == [6] * 6
    assert (highest[:-1] <= lowest[1:]).all()


def test_stronger_tiers_lose_less(built):
    query = "select mean_value from tells_by_tier where feature = 'mean_loss' and n_moves = 20"
    losses = api.sql(f"{query} order by tier", home=built).to_series()
    assert losses[0] > losses[2] > losses[5]


def test_the_demo_judges_only_the_rated_seats_of_the_scored_years(built):
    query = """
        select distinct year(played_at), rating is null from othello_moves where source = 'wthor'
    """
    assert api.sql(query, home=built).rows() == [(2020, False)]


def test_limits_choose_the_moves_and_nothing_is_judged_twice(tmp_path, home):
    short, long = OTHELLO.parse(WIPEOUT), random_othello(1)[0][:30]
    write_wthor(tmp_path, [wthor_record(short), wthor_record(long)], year=2020)
    write_wthor(tmp_path, [wthor_record(long)], year=2021)
    api.ingest("wthor", tmp_path, home=home)

    def judged(**limits):
        return judge_moves(Workspace.open(home), "othello", "wthor", Limits(**limits))

    assert judged(moves_per_player=7) == 14
    assert judged(games_per_player=1) == 0
    assert judged(since=date(2021, 1, 1), moves_per_player=2) == 4
    assert judged(until=date(2020, 12, 31)) == 39 - 14
    assert judged() == 26
    assert api.sql("select count(*) from othello_facts", home=home).item() == 69


@pytest.mark.slow
def test_a_users_own_model_is_built_trained_on_and_served(built_copy, tmp_path):
    for example in (ROOT / "docs" / "examples").glob("*.sql"):
        shutil.copy(example, built_copy / "dbt" / "models")
    (built_copy / "dbt" / "macros").mkdir()
    (built_copy / "dbt" / "macros" / "half.sql").write_text("{% macro half() %}0.5{% endmacro %}")
    (built_copy / "dbt" / "models" / "own_moves.sql").write_text(
        """
        select moves.game_id, ply, if(on_edge, {{ half() }}, 0.0) as fair, moves.rating as answer,
            games.n_moves as length, players.dials['depth'] as dial,
            loss - avg(loss) over () as against_the_lake,
            lead(n_flipped, 2) over (partition by moves.game_id order by ply) as ahead
        from {{ ref('othello_moves') }} as moves
        join {{ ref('stg_games') }} as games using (game_id)
        left join {{ ref('stg_players') }} as players using (player_id)
        """
    )
    (built_copy / "dbt" / "models" / "own_features.sql").write_text(
        "{{ config(tags=['features']) }} {{ plylake.means_over_first_moves(ref('own_moves')) }}"
    )
    api.build(source="quick", home=built_copy)
    leaks = "mean_answer, mean_length, mean_dial, mean_against_the_lake, mean_ahead"
    with pytest.raises(api.PlylakeError, match=f"^{leaks} cannot be computed"):
        api.train("othello", home=built_copy)

    features = ["mean_fair", "mean_took_centre"]
    trained = api.train("othello", features=features, force=True, home=built_copy)
    assert trained.features == ("mean_fair", "mean_took_centre")
    assert api.sql("from eval_agents", home=built_copy).is_empty()
    assert len(list(built_copy.glob("models/versions/othello/*.zip"))) == 3  # with the shipped one
    # The saved model carries its own SQL.
    shutil.rmtree(built_copy / "dbt")
    (tmp_path / "game.txt").write_text(WIPEOUT)
    shares = [
        e.features["mean_took_centre"] for e in api.estimate("othello", "game.txt", home=built_copy)
    ]
    assert np.allclose(shares, [3 / 5, 1])


def test_the_marts_follow_the_judge_last_used_and_never_mix_two(built_copy, judge, monkeypatch):
    query = "select judge, count(*) from stg_othello__facts group by judge"
    before = api.sql(query, home=built_copy).rows()
    other, workspace = replace(judge, depth=1), Workspace.open(built_copy)
    with monkeypatch.context() as patch:
        patch.setattr(judges, "shipped_judge", lambda *_: other)
        judge_moves(workspace, None, "quick", Limits(moves_per_player=2))
    assert api.sql(query, home=built_copy).rows() == [(other.version, 72)]
    assert judge_moves(workspace, None, "quick", Limits()) == 0
    assert api.sql(query, home=built_copy).rows() == before
