"""The readers on the public corpora. The counts are the publishers', or were made by other code."""

import chess.pgn
import pytest
from helpers import ROOT
from reading import read


@pytest.fixture(scope="module")
def public():
    folder = ROOT.parent / "shared" / "corpora"
    if not folder.exists():
        pytest.skip("the public corpora are not in ../shared/corpora")
    return folder


def test_lichess_moves_clocks_and_evaluations_are_those_that_python_chess_reads(public):
    path = public / "chess" / "lichess_2020-01_analysed.pgn"
    with path.open() as file:
        for row in read("pgn", path).records[:40]:
            nodes = list(chess.pgn.read_game(file).mainline())
            scores = [node.eval() and node.eval().white() for node in nodes]
            assert row["moves"] == [node.san() for node in nodes]
            assert row["clock_ms"] == [node.clock() and 1000 * node.clock() for node in nodes]
            for score, pawns, mate in zip(scores, row["eval"], row["mate"], strict=True):
                assert mate == (score and score.mate())
                assert (pawns and round(100 * pawns)) == (score and score.score())


def test_games_that_lack_an_event_tag_are_games_too(public):
    found = read("pgn", public / "chess" / "lichess_2020-01_analysed.pgn")
    # 989 have every tag, 9 lack Event, and one is bare movetext.
    assert [found.rows[name].count() for name in ("Event", "White", "result")] == [989, 998, 999]
    assert (found.rows["_fault"].count(), found.rejects) == (0, {})


def test_the_2024_slice_has_451_whole_games_and_a_cut_one(public):
    *whole, cut = read("pgn", public / "chess" / "lichess_2024-03_cut.pgn")["_fault"]
    assert whole == [None] * 451
    assert "cut off" in cut


def test_odd_chess_files_and_othello_text_have_no_faults(public):
    for path in (*public.glob("chess/odd/*.pgn"), *public.glob("othello/text/*.pgn")):
        found = read("pgn", path)
        assert (found.rows["_fault"].count(), found.rejects) == (0, {}), path.name


@pytest.mark.parametrize(
    ("format_name", "pattern", "options", "count"),
    [
        ("xlogfile", "nethack/devnull_*", {}, 24_937),
        ("ggf", "othello/text/*.ggf", {}, 13),
        ("json", "tetrio/*.json", {"records": "data.entries"}, 25),
        ("csv", "tetrio/*.csv", {}, 14_775),
        ("csv", "chess/*.csv.gz", {}, 20_058),
    ],
)
def test_every_record_is_a_row(public, format_name, pattern, options, count):
    found = [read(format_name, path, **options) for path in public.glob(pattern)]
    assert sum(len(each.rows) for each in found) == count
    assert not any(each.rejects for each in found)
