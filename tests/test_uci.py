"""The chess judge and ladder. All but the last tests use an engine that counts material."""

import sys

import chess
import pytest
from helpers import as_lists

from plylake import api
from plylake.games import CHESS
from plylake.games.chess.fen import write_fen
from plylake.games.playout import random_games
from plylake.games.replay import replay
from plylake.models.saved import SkillModel
from plylake.search import uci
from plylake.warehouse.workspace import Workspace
from plylake.workflows.assets import shipped_judge, shipped_model
from plylake.workflows.judge_lake import judge_moves
from plylake.workflows.pending import Limits

COUNTER = """
import sys, chess
for line in sys.stdin:
    word = line.split()[0]
    if word == "position":
        board = chess.Board(line.split(" ", 2)[2])
    elif word == "go":
        def worth(move):
            return [0, 100, 300, 300, 500, 900][board.piece_type_at(move.to_square) or 0]
        best = max(board.legal_moves, key=lambda move: (worth(move), move.uci()))
        print("info depth 1 score cp 5000 lowerbound")
        print(f"info depth 1 score cp {worth(best)} pv {best}\\nbestmove {best}", flush=True)
    elif word in ("uci", "isready"):
        print("id name Counter 1.0\\nuciok" if word == "uci" else "readyok", flush=True)
"""
BLUNDER = "1. e4 e5 2. Qh5 Nc6 3. Qxe5+ Nxe5 4. d4 Ng6"
ANNOTATED = (
    '[White "a"]\n[Black "b"]\n\n'
    "1. e4 { [%eval 0.3] } e5 { [%eval 0.3] } 2. Qh5 { [%eval -0.4] } *\n\n"
)
PLAIN = f'[White "c"]\n[Black "d"]\n\n{BLUNDER} *\n\n'


@pytest.fixture
def engine(tmp_path, monkeypatch):
    def use(source):
        (path := tmp_path / "an engine").write_text(f"#!{sys.executable}\n{source}")
        path.chmod(0o755)
        monkeypatch.setenv("PLYLAKE_UCI", str(path))

    return use


@pytest.fixture
def no_engine(monkeypatch):
    monkeypatch.delenv("PLYLAKE_UCI", raising=False)
    monkeypatch.setattr(uci, "USUAL_PROGRAMS", ())


@pytest.fixture
def stockfish():
    try:
        return shipped_judge(CHESS, "fast")
    except api.PlylakeError:
        pytest.skip("Stockfish is not installed")


def test_fens_are_those_of_python_chess():
    played = replay(CHESS, random_games(CHESS, 10))
    states = iter(played.states)
    for game in as_lists(played.steps):
        board = chess.Board()
        for action in game:
            assert write_fen(next(states)) == f"{board.epd()} 0 1"
            board.push_uci(CHESS.notation(action))


def test_any_engine_can_judge_and_gets_a_version_of_its_own(lake, engine):
    engine(COUNTER)
    api.ingest("pgn", lake.write("a.pgn", PLAIN), home=lake.home)
    assert judge_moves(Workspace.open(lake.home), None, None, Limits(), "fast") == 8
    facts = lake.rows("select judge, best_value, loss from facts order by ply")
    assert {judge for judge, *_ in facts} == {"fast-counter-1.0-1.1"}
    # Black takes the queen as the engine would. Before that, White left it to be taken.
    assert [row[1:] for row in facts[4:6]] == [(100, 900), (800, 0)]
    assert judge_moves(Workspace.open(lake.home), None, None, Limits()) == 0
    with pytest.raises(api.PlylakeError, match=r"gives fast-counter-1\.0"):
        api.estimate("chess", lake.folder / "a.pgn", judge="fast")


@pytest.mark.parametrize("source", ["print('hello')", "import time; time.sleep(30)"])
def test_a_program_that_is_no_engine_is_named(engine, monkeypatch, source):
    engine(source)
    monkeypatch.setattr(uci, "PATIENCE", 0.5)
    with pytest.raises(api.PlylakeError, match="an engine stopped, or gave no `uciok`"):
        _ = shipped_judge(CHESS, "fast").version


def test_with_no_engine_a_files_own_evaluations_still_serve(lake, no_engine, caplog):
    with pytest.raises(api.PlylakeError, match="apt install stockfish"):
        api.ladder("chess", home=lake.home)
    with pytest.raises(api.PlylakeError, match=r"has no evaluations.*apt install stockfish"):
        api.estimate("chess", lake.write("plain.pgn", PLAIN))
    with pytest.raises(api.PlylakeError, match="most of a game's moves"):
        api.estimate("chess", lake.write("one.pgn", PLAIN.replace("e4", "e4 { [%eval 0.3] }")))
    first = api.estimate("chess", lake.write("first.pgn", ANNOTATED), moves=1)
    assert [each.player for each in first] == ["b"]
    found = api.estimate("chess", lake.write("both.pgn", ANNOTATED + PLAIN))
    assert [(each.player, each.features["mean_loss"]) for each in found] == [("a", 70), ("b", 0)]
    assert "1 games in" in caplog.text


def test_stockfish_reads_a_file_with_no_evaluations(lake, stockfish):
    if SkillModel.load(shipped_model("chess", "fast")).about.judge != stockfish.version:
        pytest.skip("the shipped model is for another version of Stockfish")
    white, black = api.place("chess", lake.write("plain.pgn", PLAIN))
    assert white.rating < black.rating
    assert any("move 3: Qxe5+ lost" in reason for reason in white.reasons)


@pytest.mark.slow
def test_a_chess_ladder_has_evaluations_and_results(lake, stockfish):
    made = api.ladder("chess", agents=12, games=6, home=lake.home)
    assert made.games == 36
    assert made.highest - made.lowest > 300
    evaluations = "select count(*) from telemetry where name = 'eval' and not is_feature"
    assert lake.rows(evaluations) == lake.rows("select count(*) from moves")
    agreement = """
        select bool_and((score = 1) = (last >= 3)) from seats join (
            select game_id, arg_max(value, ply) as last from telemetry group by 1
        ) using (game_id) where seat = 0
    """
    assert lake.rows(agreement) == [(True,)]
