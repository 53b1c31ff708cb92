"""NetHack's xlogfiles, and GGF."""

import pytest
from reading import read

from plylake.ingest.text import TRUNCATED
from plylake.support.errors import PlylakeError

LINE = "version=3.4.3:points=9223372036854775807:name=007:death=killed by a newt:turns=12\n"
FIELDS = {
    "version": "3.4.3",
    "points": "9223372036854775807",
    "name": "007",
    "death": "killed by a newt",
    "turns": "12",
}
GAME = "(;GM[Othello]DT[2003.12.15_22:33:18.MST]PB[ann]PW[bo]RE[+2.0:r]"
GAME += "B[d3//1.5]W[C5/-2.39/1:02]W[pass];)"
MOVES = ["d3", "C5", "pass"]


@pytest.mark.parametrize("separator", [":", "\t"])
def test_xlogfile_fields_stay_as_written(separator):
    assert read("xlogfile", LINE.replace(":", separator)).records == [FIELDS]


def test_a_tournaments_id_is_the_entry():
    assert read("xlogfile", "6-0 " + LINE).records == [{"entry": "6-0", **FIELDS}]


def test_a_value_may_hold_a_colon_or_an_equals_sign():
    found = read("xlogfile", "a=dog called 2:1 = x:b=\na=x:y=z\tb=2\n")
    assert found.records == [{"a": "dog called 2:1 = x", "b": None}, {"a": "x:y=z", "b": "2"}]


def test_lines_that_ran_together_or_are_not_fields_are_rejected():
    found = read("xlogfile", LINE + LINE[:30] + LINE + "\nserver restarted\n" + LINE)
    assert (found["_position"], list(found.rejects)) == ([1, 5], [2, 4])
    assert '"points" twice' in found.rejects[2]


def test_a_last_line_with_no_line_end_is_cut_only_if_it_lacks_fields():
    assert read("xlogfile", LINE + LINE[:-1]).rejects == {}
    assert read("xlogfile", LINE + LINE[:40]).rejects == {2: TRUNCATED}


def test_a_ggf_game_has_its_properties_and_parallel_lists():
    assert read("ggf", GAME).records == [
        {
            "GM": "Othello",
            "DT": "2003.12.15_22:33:18.MST",
            "PB": "ann",
            "PW": "bo",
            "RE": "+2.0:r",
            "played_at": "2003-12-16T05:33:18",
            "moves": MOVES,
            "colours": ["B", "W", "W"],
            "eval": [None, -2.39, None],
            "think_ms": [1500, 62_000, None],
        }
    ]


@pytest.mark.parametrize(
    "data",
    [f"1 {GAME}\n1 {GAME}\n", f"2 {GAME}{GAME}", f"{GAME}\r\n\r\n{GAME}".replace("]", "]\n")],
    ids=["counted", "one line", "wrapped"],
)
def test_ggf_games_may_share_a_line_or_run_over_several(data):
    found = read("ggf", data)
    assert (found["_position"], found["moves"], found.rejects) == ([1, 2], [MOVES] * 2, {})


@pytest.mark.parametrize(
    ("written", "played_at"),
    [
        ("86400000", "86400000"),
        ("1000000000", "2001-09-09T01:46:40"),
        ("2014-02-21 20:52:27 GMT", "2014-02-21T20:52:27"),
        ("", None),
    ],
)
def test_ggf_dates(written, played_at):
    assert read("ggf", f"(;GM[Othello]DT[{written}];)")["played_at"] == [played_at]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (GAME[:-12], "cut off"),
        (GAME.replace("B[d3", "?[d3"), "not a property"),
        (GAME.replace("-2.39", "good"), "not move/evaluation/time"),
        (GAME.replace("PW", "PB"), "two different PB"),
        (GAME.replace("ann", "\0"), "NUL"),
        ("some words", "not a game"),
        pytest.param("(;GM[x]" + "B[a1]" * 100_001 + ";)", "100,000 moves", id="long"),
    ],
)
def test_a_bad_ggf_game_is_one_reject(bad, reason):
    found = read("ggf", f"{GAME}\n{bad}\n{GAME}\n")
    assert (found["_position"], list(found.rejects)) == ([1, 3], [2])
    assert reason in found.rejects[2]


@pytest.mark.parametrize("format_name", ["xlogfile", "ggf"])
def test_another_kind_of_file_is_refused(format_name):
    with pytest.raises(PlylakeError, match="cannot be read as"):
        read(format_name, "a,b\n1,2\n")
    with pytest.raises(PlylakeError, match="is empty"):
        read(format_name, "\n")
