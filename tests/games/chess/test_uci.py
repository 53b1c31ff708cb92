"""The chess judge and ladder. All but the last tests use an engine that counts material."""

import sys
from functools import partial

import chess
import pytest
from helpers import as_lists

from plylake import api
from plylake.games.chess.fen import write_fen
from plylake.games.chess.rules import CHESS
from plylake.judges.finding import shipped_judge
from plylake.judges.lake import Limits, judge_moves
from plylake.rules.playout import random_games
from plylake.rules.replay import replay
from plylake.search import uci
from plylake.search.uci import are_comparable
from plylake.skill.finding import load_model, shipped_model
from plylake.warehouse.workspace import Workspace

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


def answering(go, name="Mock"):
    """An engine that runs the line `go` for each search, while it goes on reading."""
    return f"""
import sys, threading, time
def say(text): sys.stdout.write(text + "\\n"); sys.stdout.flush()
def search(): {go}
for line in sys.stdin:
    if line == "uci\\n": say("info string uciok\\nid name {name}\\nuciok")
    if line == "isready\\n": say("readyok")
    if line.startswith("go"): threading.Thread(target=search, daemon=True).start()
"""


def searched():
    with uci.borrowed(uci.find_program(), "judge") as engine:
        return engine.search(chess.STARTING_FEN, 8, {})


@pytest.mark.parametrize(
    ("told", "expected"),
    [
        ("info score cp 30 pv e2e4\ninfo string score cp 900 pv a2a3", [("e2e4", 30, None)]),
        ("info score cp 30 string multipv 2 lowerbound", [("e2e4", 30, None)]),
        ("info score cp 30\nfinal score cp 900\nbestmoves are rare", [("e2e4", 30, None)]),
        ("info score cp 30\ninfo score cp 70 wdl 9 990 1 upperbound", [("e2e4", 30, None)]),
        ("info score cp 70 lowerbound", [("e2e4", 70, None)]),
        (" info\tscore  mate\t-3 \r", [("e2e4", None, -3)]),
        (
            "info pv d2d4 d7d5 score cp -5 multipv 2\ninfo multipv 1 score cp +9 pv e2e4",
            [("e2e4", 9, None), ("d2d4", -5, None)],
        ),
    ],
)
def test_only_an_engines_scores_are_read_as_scores(engine, told, expected):
    engine(answering(f"say({told!r}); say('bestmove e2e4 ponder e7e5')"))
    assert searched() == expected


def test_an_engine_may_think_in_silence_while_it_answers_isready(engine, monkeypatch):
    engine(answering("time.sleep(4.2); say('info score cp 1'); say('bestmove e2e4')"))
    with uci.borrowed(uci.find_program(), "judge"):
        monkeypatch.setattr(uci, "PATIENCE", 2)
    assert searched() == [("e2e4", 1, None)]


def test_a_search_that_never_ends_is_given_up(engine, monkeypatch):
    engine(answering("say('info score cp 1')"))
    monkeypatch.setattr(uci, "LONGEST_SEARCH", 0.1)
    with pytest.raises(api.PlylakeError, match="gave no `bestmove`"):
        searched()


@pytest.mark.parametrize(
    "source", ["print('hello')", "import time; time.sleep(30)", "while True: print('y')"]
)
def test_a_program_that_is_no_engine_is_named(engine, monkeypatch, source):
    engine(source)
    monkeypatch.setattr(uci, "PATIENCE", 0.3)
    with pytest.raises(api.PlylakeError, match="an engine stopped, or gave no `uciok`"):
        _ = shipped_judge(CHESS, "fast").version


@pytest.mark.parametrize("name", ["16", "17.1", "dev-20250126-f50d52aa"])
def test_a_later_stockfish_serves_the_shipped_model_under_its_own_version(lake, engine, name):
    engine(COUNTER.replace("Counter 1.0", f"Stockfish {name}"))
    white, black = api.estimate("chess", lake.write("plain.pgn", PLAIN))
    assert white.features["mean_loss"] > black.features["mean_loss"]
    assert shipped_judge(CHESS, "fast").version == f"fast-stockfish-{name}-1.1"


@pytest.mark.parametrize("name", ["Stockfish 14.1", "Stockfish 15", "Stockfish 161122 64"])
def test_a_stockfish_with_unscaled_scores_is_refused(lake, engine, name):
    engine(answering("pass", name))
    with pytest.raises(api.PlylakeError, match=r"Stockfish from 15\.1 on"):
        api.estimate("chess", lake.write("plain.pgn", PLAIN), judge="fast")


def test_judges_of_another_depth_or_revision_are_not_comparable():
    for other in ("strong-stockfish-17-1.1", "fast-stockfish-17-2.1", "stated-1.1", None):
        assert not are_comparable("fast-stockfish-15.1-1.1", other)


def test_with_no_engine_a_files_own_evaluations_still_serve(lake, no_engine, caplog):
    with pytest.raises(api.PlylakeError, match="apt install stockfish"):
        api.ladder("chess", home=lake.home)
    estimate = partial(api.estimate, "chess", zero_shot=True)
    with pytest.raises(api.PlylakeError, match=r"has no evaluations.*apt install stockfish"):
        estimate(lake.write("plain.pgn", PLAIN))
    with pytest.raises(api.PlylakeError, match="most of a game's moves"):
        estimate(lake.write("one.pgn", PLAIN.replace("e4", "e4 { [%eval 0.3] }")))
    assert [x.player for x in estimate(lake.write("first.pgn", ANNOTATED), moves=1)] == ["b"]
    found = estimate(lake.write("both.pgn", ANNOTATED + PLAIN))
    assert [(each.player, each.features["mean_loss"]) for each in found] == [("a", 70), ("b", 0)]
    assert "1 games in" in caplog.text


def test_stockfish_reads_a_file_with_no_evaluations(lake, stockfish):
    if not are_comparable(
        load_model(shipped_model("chess", "fast")).about.judge, stockfish.version
    ):
        pytest.skip("the shipped model needs a later engine")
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


def test_the_shipped_model_of_people_needs_neither_an_engine_nor_evaluations(
    lake, no_engine, caplog
):
    book = "1. e4 c5 2. Nf3 d6 3. d4 cxd4 4. Nxd4 Nf6 5. Nc3 a6 6. Be3 e5 7. Nb3 Be6 8. f3 Be7"
    blind = "1. h4 a5 2. Rh3 Ra6 3. Rb3 Rg6 4. f3 h5 5. Kf2 Rhh6 6. a4 f6 7. Raa3 Kf7 8. Ke3 Ke6"
    found = api.estimate("chess", lake.write("games.txt", f"{book}\n\n{blind}\n"))
    assert {(x.scale, x.features["mean_loss"]) for x in found} == {("lichess_rapid", None)}
    assert min(x.rating for x in found[:2]) > 400 + max(x.rating for x in found[2:])
    assert "read with no evaluations" in caplog.text
