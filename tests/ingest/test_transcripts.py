"""Bare moves give the same games however they are laid out."""

import textwrap

import polars as pl
import pytest
from helpers import WIPEOUT
from reading import saved
from served import client_of, said

from plylake.ingest.read_file import tables_in
from plylake.warehouse.workspace import Workspace

# Lines of it that begin with d3, c4 or e6 could open a game.
TIGER = "f5 d6 c3 d3 c4 f4 f6 f3 e6 e7 d7 g6 f8".split()  # noqa: SIM905
BUFFALO = "f5 f6 e6 f4 c3 d7 f3".split()  # noqa: SIM905
SCHOLAR = "e4 e5 Nf3 Nc6 Bc4 Nf6 d3 d6 c3 Be7".split()  # noqa: SIM905
FOOL = ["f3", "e5", "g4", "Qh4#"]
FOUR = list("44556612123")  # it ends with c1 to f1


def read(game, text, with_results=False):
    return tables_in(game, saved(text, "g.txt"), Workspace.locate(None), with_results=with_results)


def games(game, text):
    """Each game's moves, by its first line."""
    tables = read(game, text)
    moves = tables["moves"].join(tables["games"], "game_id").sort("source_order", "ply")
    assert len(tables["players"]) == 2 * len(tables["games"])
    found = moves.group_by("source_game_id", maintain_order=True).agg("notation")
    return {int(line): notation for line, notation in found.rows()}


def in_rows(moves, size, number=""):
    rows = (moves[at : at + size] for at in range(0, len(moves), size))
    return "\n".join(number.format(n) + " ".join(row) for n, row in enumerate(rows, 1))


LAYOUTS = {
    "dashes": "-".join,
    "long dashes": " – ".join,
    "a score": lambda moves: "".join(moves) + " 33-31",
    "a score in brackets": lambda moves: "-".join(moves).upper() + " (24 : 40)",
    "a score below": lambda moves: in_rows(moves, 5) + "\nResult: White wins 40-24",
    "wrapped": lambda moves: textwrap.fill("".join(moves), 8),
    "wrapped within moves": lambda moves: textwrap.fill("".join(moves), 9),
    "wrapped at dashes": lambda moves: textwrap.fill("-".join(moves), 12),
    "a move a line": "\n".join,
    "two moves a line": lambda moves: in_rows(moves, 2),
    "a score sheet": lambda moves: in_rows(moves, 2, "{}. "),
    "a spreadsheet": lambda moves: in_rows(moves, 2, "{}\t"),
    "numbered moves": lambda moves: in_rows(moves, 1, "{}) "),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_othello_games_are_the_same_in_any_layout(layout, caplog):
    write = LAYOUTS[layout]
    text = f"{write(TIGER)}\n\n{write(BUFFALO)}\n"
    assert games("othello", text) == {1: TIGER, write(TIGER).count("\n") + 3: BUFFALO}
    assert not caplog.text


@pytest.mark.parametrize("size", [1, 4])
def test_double_spacing_does_not_divide_a_game(size):
    assert games("othello", in_rows(TIGER[:9], size).replace("\n", "\n\n")) == {1: TIGER[:9]}


def test_a_last_line_that_could_open_a_game_belongs_to_the_full_one_above():
    assert games("othello", "1. f5 d6  2. c3 d3  3. c4 f4  4. f6 f3\ne6") == {1: TIGER[:9]}


def test_wrapped_games_need_nothing_between_them():
    text = f"{textwrap.fill(WIPEOUT, 4)}\n{in_rows(TIGER, 4)}\n{in_rows(BUFFALO, 4)}"
    assert games("othello", text) == {1: textwrap.wrap(WIPEOUT, 2), 6: TIGER, 10: BUFFALO}


@pytest.mark.parametrize("number", ["", "{}. "])
def test_a_game_on_each_line_stays_a_game(number):
    lines = [TIGER[:3], BUFFALO, TIGER[:2], TIGER]
    text = "\n".join(number.format(n) + "".join(each) for n, each in enumerate(lines, 1))
    assert games("othello", text) == dict(enumerate(lines, 1))


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("wrong", ["a1", "z9"])
def test_no_part_of_a_game_with_a_wrong_move_is_rated(size, wrong, caplog):
    text = in_rows([*TIGER[:6], wrong, *TIGER[7:]], size) + "\n\n" + "".join(BUFFALO)
    assert list(games("othello", text).values()) == [BUFFALO]
    assert "record 1 is left out: move 7" in caplog.text


def test_titles_between_games_are_named_and_left_out(caplog):
    text = f"Round one\n{in_rows(TIGER, 1)}\nRound two\n{in_rows(BUFFALO, 1)}\n-----\n"
    assert games("othello", text) == {2: TIGER, 16: BUFFALO}
    assert "record 15 is left out" in caplog.text


@pytest.mark.parametrize(
    ("game", "text", "scores"),
    [
        ("othello", "f5 d6 c3 24-40", [0, 1]),
        ("othello", "f5 d6\nc3\nWhite wins 40-24", [0, 1]),
        ("othello", "f5d6c3 (32-32)", [0.5, 0.5]),
        ("othello", "f5d6c3 *", [None, None]),
        ("chess", "1. e4 e5\n2. Nf3 1-0", [1, 0]),
        ("chess", "e4 e5 Nf3 Nf6 Be2 Be7 0-0", [None, None]),
        ("connect_four", "4-4-5 0-1", [0, 1]),
    ],
)
def test_a_closing_result_counts(game, text, scores):
    seats = read(game, text, with_results=True)["seats"].sort("seat")
    assert seats.get_column("score", default=pl.Series([None, None])).to_list() == scores


@pytest.mark.parametrize(("size", "number"), [(1, ""), (2, ""), (2, "{}. "), (4, "")])
def test_chess_moves_may_run_over_lines(size, number):
    text = f"{in_rows(FOOL, size, number)}\n{in_rows(SCHOLAR, size, number)}"
    assert list(games("chess", text).values()) == [FOOL, SCHOLAR]


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_connect_four_game_may_run_over_lines(size):
    text = f"{in_rows(FOUR, size)}\n{in_rows(FOUR, size)}"
    assert list(games("connect_four", text).values()) == [FOUR, FOUR]


def test_unfinished_connect_four_games_stay_apart_though_some_would_finish_each_other():
    lines = ["1212", "1271", "1111", "1112", "4455", "1162"]
    assert games("connect_four", "\n".join(lines)) == dict(enumerate(map(list, lines), 1))


def test_lines_that_could_be_one_game_or_two_are_two_with_a_warning(caplog):
    assert len(games("connect_four", "4455\n\n112")) == 2
    assert not caplog.text
    assert len(games("connect_four", "4455\n112")) == 2
    assert "lines 1 to 2 are read as a game each" in caplog.text


def test_a_mapped_column_takes_the_same_text(lake):
    texts = ["f5-d6-c3 24-40", "1. f5 d6\n2. c3", "F5 D6 C3 (Black wins)"]
    lake.ingest("game: othello\nmoves: moves", [{"moves": text} for text in texts])
    assert lake.moves("notation") == [("f5",), ("d6",), ("c3",)] * 3
    assert [score for (score,) in lake.seats("score")] == [0, 1, None, None, 1, 0]


def test_so_do_the_server_and_the_paste_box(lake):
    with client_of(lake.home) as client:
        said(client.post("/v1/othello/games", json={"games": [{"id": "a", "moves": "f5-d6 2-3"}]}))
        review = said(client.post("/app/othello/review", json={"text": "f5-d6\nc3\nd3 (33-31)"}))
    assert (lake.moves("notation"), lake.seats("score")) == ([("f5",), ("d6",)], [(0,), (1,)])
    assert [each["last"]["text"] for each in review["frames"][1:]] == TIGER[:4]
