"""Chess through `build`: the stated judge, the marts, and the queries in the docs."""

import shutil
from collections import defaultdict
from statistics import mean

import chess
import polars as pl
import pytest
from doc_pages import examples
from helpers import ROOT
from mixed_lake import mixed_lake

from plylake import api
from plylake.games.chess.rules import CHESS
from plylake.games.othello.rules import OTHELLO
from plylake.judges.facts import facts_of, with_context
from plylake.judges.finding import find_judge, shipped_judge
from plylake.judges.lake import Limits, judge_moves
from plylake.warehouse.workspace import Workspace

WIN_RATE, MEAN_LOSS, TIME_TROUBLE, POSITION, WORST = examples("sql", "reference/games", "Chess")
MARTS = [
    *("chess_moves", "chess_move_features", "chess_game_features", "chess_observation_features"),
    *(path.stem for path in sorted((ROOT / "dbt" / "models" / "marts" / "baseline").glob("*.sql"))),
]


@pytest.fixture
def lake(tmp_path_factory):
    return mixed_lake(tmp_path_factory.getbasetemp())


def written(lake, event, columns):
    query = f"""
        select {columns} from chess_moves
        where game_id in (select game_id from games where tags['event'] = ?) order by ply
    """
    return api.sql(query, [event], home=lake.home).to_dict(as_series=False)


def counts_and_means(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return {key: (len(values), pytest.approx(mean(values))) for key, values in groups.items()}


def answers(lake, query):
    """Each row's count and mean, by the columns before them."""
    return {row[:-2]: row[-2:] for row in api.sql(query, home=lake.home).rows()}


def evaluated(lake):
    return lake.chess.drop_nulls("loss").to_dicts()


@pytest.mark.parametrize("mart", MARTS)
def test_each_mart_has_rows_and_described_columns(lake, mart):
    assert api.sql(f"select count(*) from {mart}", home=lake.home).item() > 0
    query = "select comment from duckdb_columns() where table_name = ?"
    assert all(api.sql(query, [mart], home=lake.home)["comment"])


def test_every_move_has_the_loss_and_times_that_it_was_written_with(lake):
    query = """
        select url, ply, notation, is_white, n_legal, best_value, loss, think_ms / 1000 as think_s
        from chess_moves where source = 'lichess' order by url, ply
    """
    moves = api.sql(query, home=lake.home)
    assert moves.rows() == lake.chess.select(moves.columns).rows()


def test_evaluations_are_clipped_and_neither_the_first_move_nor_mate_has_a_loss(lake):
    assert written(lake, "mate", "best_value, loss") == {
        "best_value": [None, -30, 25, -7, 800, -800, 800],
        "loss": [None, 0, 18, 793, 0, 0, 0],
    }


def test_a_game_with_no_evaluations_has_rule_facts_and_no_loss_even_for_its_mate(lake):
    assert written(lake, "unevaluated", "loss, gave_win, took_win") == {
        "loss": [None] * 4,
        "gave_win": [False, False, True, False],
        "took_win": [False, False, False, True],
    }


def test_a_set_up_game_is_judged_from_blacks_side_when_black_moves_first(lake):
    assert written(lake, "black first", "seat, is_white, had_win, best_value, loss") == {
        "seat": [0, 1, 0],
        "is_white": [False, True, False],
        "had_win": [True, False, True],
        "best_value": [None, -650, 800],
        "loss": [None, 150, 100],
    }


def test_stalemate_throws_a_win_away_though_no_evaluation_follows_it(lake):
    assert written(lake, "stalemate", "loss") == {"loss": [None, 800]}


def test_features_leave_out_only_moves_and_decided_positions(lake):
    query = """
        select count(loss), avg(loss), avg(serious_loss)
        from move_features join chess_move_features as own using (game_id, ply)
        where own.source = 'lichess'
    """
    chosen = lake.chess.drop_nulls("loss").filter(pl.col("n_legal") > 1)
    undecided = chosen.filter(pl.col("best_value").abs() < 800)
    assert len(undecided) < len(chosen) < len(evaluated(lake))
    assert api.sql(query, home=lake.home).row(0) == pytest.approx(
        (len(undecided), undecided["loss"].mean(), (undecided["loss"] - 20).clip(0, 500).mean())
    )


def test_the_guides_win_rate_by_opening_and_band(lake):
    assert answers(lake, WIN_RATE) == counts_and_means(
        ((move["opening"], move["is_white"], move["rating"] // 200 * 200), move["score"] == 1)
        for move in lake.chess.unique(["url", "is_white"]).to_dicts()
    )


def test_the_guides_mean_loss_by_time_control(lake):
    speeds = {"60+0": "bullet", "180+2": "blitz", "900+10": "rapid", "600+0": "rapid"}
    found = answers(lake, MEAN_LOSS)
    del found[None, None]  # the written games
    assert found == counts_and_means(
        ((move["time_control"], speeds[move["time_control"]]), move["loss"])
        for move in evaluated(lake)
    )


def test_the_guides_blunder_rate_in_time_trouble(lake):
    expected = counts_and_means(
        ((move["clock_s"] < 10,), move["loss"] >= 300)
        for move in evaluated(lake)
        if move["clock_s"] is not None and abs(move["best_value"]) < 800
    )
    assert len(expected) == 2
    assert answers(lake, TIME_TROUBLE) == expected


def test_the_guides_moves_of_1500s_in_a_position(lake):
    board = chess.Board()
    board.push_san("e4")
    board.push_san("e5")
    moves = lake.chess.filter(pl.col("rating").is_between(1400, 1599), position=board.epd())
    assert len(moves) > 5
    assert answers(lake, POSITION) == counts_and_means(
        ((move["notation"],), move["score"]) for move in moves.to_dicts()
    )


def test_the_guides_worst_blunders_link_to_their_moves(lake):
    moves = {f"{move['url']}#{move['ply'] + 1}": move for move in evaluated(lake)}
    found = api.sql(WORST, home=lake.home)
    assert found["loss"].to_list() == sorted((m["loss"] for m in moves.values()), reverse=True)[:10]
    for row in found.to_dicts():
        assert moves[row.pop("link")].items() >= row.items()


def test_position_key_takes_null_for_the_usual_start_and_explains_a_bad_position(lake):
    query = """
        select count(*) from chess_facts join games using (game_id)
        where ply = 0 and position_key = position_key('chess', setup)
    """
    assert api.sql(query, home=lake.home).item() == lake.chess["url"].n_unique() + 4
    with pytest.raises(api.PlylakeError, match=r"^'8/8 w - -' is not a position in chess: .*ranks"):
        api.sql("select position_key('chess', '8/8 w - -')", home=lake.home)
    with pytest.raises(api.PlylakeError, match=r"^There is no game called 'go'"):
        api.sql("select position_key('go', '')", home=lake.home)


def test_names_with_nothing_to_judge_are_accepted_and_unknown_ones_refused(lake):
    def judged(game, source):
        return judge_moves(Workspace.open(lake.home), game, source, Limits())

    for names in (("nethack", None), ("starcraft", None), (None, "skillcraft"), ("othello", None)):
        assert judged(*names) == 0
    with pytest.raises(api.PlylakeError, match=r"no game called 'nethak'.*nethack"):
        judged("nethak", None)
    with pytest.raises(
        api.PlylakeError, match=r"no source called 'tetrio' for chess.*lichess, pgn"
    ):
        judged("chess", "tetrio")


def test_judging_in_stages_gives_the_same_facts(lake, home):
    shutil.copytree(lake.home, home, symlinks=True)
    for facts in home.glob("lake/*/*/*/facts.parquet"):
        shutil.rmtree(facts.parent)
    stages = [Limits(moves_per_player=3), Limits()]
    counts = [judge_moves(Workspace.open(home), "chess", None, limits) for limits in stages]
    assert 0 < counts[0] < sum(counts) == len(api.sql("from chess_facts", home=lake.home))
    query = "select * exclude (batch) from chess_facts order by game_id, ply"
    assert api.sql(query, home=home).equals(api.sql(query, home=lake.home))


def test_moves_are_judged_with_or_without_their_context(lake):
    judge = find_judge(Workspace.open(lake.home), CHESS, shipped_judge(CHESS).version)
    game = "game_id in (select game_id from games where tags['event'] = 'mate')"
    tables = {
        name: api.sql(
            f"select columns(lambda c: c != 'tags') from {name} where {game}", home=lake.home
        )
        for name in ("games", "moves", "telemetry")
    }
    moves = tables["moves"].sort("ply").with_columns(wanted=pl.col("ply") == 3)
    assert facts_of(judge, with_context(judge, moves, tables))["loss"].to_list() == [793]
    assert facts_of(judge, with_context(judge, moves, {}))["loss"].to_list() == [None]


def test_an_othello_game_is_judged_from_its_setup(tmp_path, home):
    # Black has one move, c1, which takes White's last disc.
    (tmp_path / "game.csv").write_text(f"id,board,moves,a,b\n1,XO{'-' * 60}XX X,c1,Ann,Bob\n")
    (tmp_path / "own.yml").write_text(
        "game: othello\nid: id\nsetup: board\nmoves: moves\nseats: [{player: a}, {player: b}]"
    )
    api.ingest(tmp_path / "own.yml", tmp_path / "game.csv", max_rejects=0, home=home)
    judge_moves(Workspace.open(home), OTHELLO.name, None, Limits())
    query = "select n_legal, took_win, best_move, best_value from facts"
    assert api.sql(query, home=home).rows() == [(1, True, "c1", 64)]
