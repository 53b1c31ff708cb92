"""The Connect Four solver, and `plylake solve`."""

import functools
import gzip
import signal
import threading

import numpy as np
import plain_four
import pytest
from helpers import as_lists, plylake
from mixed_lake import CORPORA

from plylake import api
from plylake.games.connect_four.rules import CONNECT_FOUR
from plylake.games.connect_four.solver import batch
from plylake.games.connect_four.solver.solver import FEWEST_BITS, SEARCH, UNKNOWN, WIDEST, new_table
from plylake.games.othello.rules import OTHELLO
from plylake.rules.playout import random_games
from plylake.rules.replay import Steps, final_positions, replay

# By the rules alone: a win with the fourth stone, the same from an open two, and its other side.
EASY = {"121212": 18, "4455": 18, "44553": -18}


@functools.cache
def minimax(own, other):
    cells = plain_four.playable(own, other)
    if plain_four.wins(own, cells):
        return 22 - (len(own) + 1)
    return max((-minimax(other, own | {cell}) for cell in cells), default=0)


def positions_after(games):
    return final_positions(CONNECT_FOUR, replay(CONNECT_FOUR, Steps.of_lists(games)))


def solved(path, content):
    path.write_bytes(content)
    return [(each.line, each.position, each.score) for each in api.solve("connect_four", path)]


def test_late_positions_have_the_scores_of_plain_minimax():
    games = as_lists(random_games(CONNECT_FOUR, 20_000))
    long = [game for game in games if len(game) >= 40][:50]
    late = [game[:ply] for game in long for ply in range(31, len(game))]
    expected = [minimax(*plain_four.sides(game)) for game in late]
    assert set(expected) >= set(range(-4, 6))
    assert batch.scores(positions_after(late)).tolist() == expected
    mirrored = [[6 - column for column in game] for game in late]
    assert batch.scores(positions_after(mirrored)).tolist() == expected


def test_a_finished_game_is_lost_or_drawn_for_the_side_to_move():
    played = replay(CONNECT_FOUR, random_games(CONNECT_FOUR, 2000))
    stones = (np.diff(played.steps.offsets) + 1) // 2
    expected = np.where(played.payoffs[:, 0] == 0, 0, stones - 22)
    assert 0 in expected
    assert (batch.scores(final_positions(CONNECT_FOUR, played)) == expected).all()


@pytest.mark.parametrize(
    ("name", "count"), [("L3_R1", 1000), ("L2_R1", 1000), ("L1_R1", 1000), ("L1_R2", 10)]
)
def test_the_published_positions_have_the_published_scores(tmp_path, name, count):
    path = CORPORA / "connect_four" / "solver" / f"Test_{name}"
    if not path.exists():
        pytest.skip("the public corpora are not in ../shared/corpora")
    lines = path.read_bytes().splitlines()[:count]
    found = solved(tmp_path / name, b"\n".join(lines))
    assert [f"{position} {score}".encode() for _, position, score in found] == lines


def test_a_search_keeps_to_its_budget_and_spoils_nothing_by_giving_up():
    position = positions_after([CONNECT_FOUR.parse("44444432225666")])
    searches, table, out = np.zeros(1, SEARCH), new_table(FEWEST_BITS), np.array([UNKNOWN])
    while out[0] == UNKNOWN:
        searches["limit"] = 2 * searches["limit"] + 100
        batch._score_each(position, WIDEST, searches, table, out)
        assert searches["nodes"] <= searches["limit"]
    assert searches["limit"] > 1000
    assert out == batch.scores(position)


def test_ctrl_c_stops_even_a_long_search(monkeypatch):
    score_each, main, searches = batch._score_each, threading.get_ident(), []

    def interrupted(states, reach, search, *others):
        searches.append(search)
        timer.start()
        score_each(states, reach, search, *others)

    batch.scores(positions_after([CONNECT_FOUR.parse("4455")]))
    monkeypatch.setattr(batch, "_score_each", interrupted)
    threads = set(threading.enumerate())
    timer = threading.Timer(0.05, signal.pthread_kill, [main, signal.SIGINT])
    # A run in the background inherits a Ctrl-C that is ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            batch.scores(CONNECT_FOUR.start())
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, usual)
    assert set(threading.enumerate()) <= threads
    # The empty board takes hundreds of millions of nodes.
    assert [(each["limit"].item(), each["nodes"].item() < 10**8) for each in searches] == [
        (0, True)
    ]


def test_the_kernels_get_only_connect_four_positions_and_a_large_enough_table():
    with pytest.raises(ValueError, match="connect_four states"):
        batch.scores(OTHELLO.start())
    with pytest.raises(ValueError, match="legal connect_four games"):
        positions_after([[3], [7]])
    with pytest.raises(ValueError, match="at least"):
        new_table(FEWEST_BITS - 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_comments_blank_lines_and_stated_scores_are_passed_over(tmp_path, encoding):
    content = "position,score\r\n121212,-3\r\n\r\n# é\r\n 4455\t3 # no\r\n44553".encode(encoding)
    expected = [(line, *each) for line, each in zip((2, 5, 6), EASY.items(), strict=True)]
    assert solved(tmp_path / "a.txt", content) == expected
    assert solved(tmp_path / "a.txt.gz", gzip.compress(content)) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("4480", "expected a column from 1 to 7, found '8'"),
        ("4 4 5 3", "expected columns run together"),
        ("4453 win", "expected columns run together"),
        ("4444444", r"move 7 \(4\) is illegal"),
        ("1212121", "the game is already over"),
        ("12121213", r"move 8 \(3\) comes after the end"),
        ("44\0", "the record holds NUL bytes"),
    ],
)
def test_a_bad_line_is_refused_by_its_number_before_anything_is_solved(tmp_path, line, cause):
    with pytest.raises(api.PlylakeError, match=f"^a.txt, line 3: {cause}"):
        solved(tmp_path / "a.txt", f"4\n\n{line}\n".encode())


def test_other_games_and_files_without_positions_are_refused(tmp_path):
    (tmp_path / "empty").touch()
    for game, file, cause in (
        ("chess", "empty", "no solver for 'chess'. Choose from: belote, connect_four"),
        ("connect_four", "empty", "has no positions"),
        ("connect_four", "missing", "does not exist"),
        ("connect_four", ".", "is not a file"),
    ):
        with pytest.raises(api.PlylakeError, match=cause):
            api.solve(game, file)


def test_the_command_prints_csv_in_the_files_order_and_needs_no_workspace(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(EASY))
    done = plylake("solve", "connect_four", "a.txt", "--csv")
    assert done.stdout.splitlines() == ["position,score", *(f"{k},{v}" for k, v in EASY.items())]
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]
