"""What the programs behind the built-in corpora write, and what people leave in a table."""

import json

import pytest

from plylake import api
from plylake.rules.registry import get_game

BOARD = "BO[8 -------- -------- -------- ---O*--- ---*O--- -------- -------- -------- *]"
# Black takes every disc.
WIPE_OUT = "B[e6]W[f4]B[e3]W[f6]B[g5]W[d6]B[e7]W[f5]B[c5]"
DEAL = (
    "JS 9S AS KS QS AH 7H 7D | TS 8S TH KH 8D 9D JD QD | "
    "7S QH JH 9H 8H AD TD 7C | KD AC TC KC QC JC 9C 8C | 120S pass"
)


def ingest(lake, corpus, name, text):
    return api.ingest(corpus, lake.write(name, text), keep_names=True, home=lake.home)


def ggf(lake, *games):
    text = "".join(f"(;GM[Othello]PB[ann]PW[bob]{BOARD}{each};)\n" for each in games)
    return ingest(lake, "ggf", "games.ggf", text)


def test_a_ggf_result_is_a_margin_with_a_reason_or_a_code_for_none(lake):
    results = ["-127.000", "?", "+12,00", "-64.00:r", "W+R", "40-24"]
    ggf(lake, *(f"RE[{each}]B[f5]" for each in results), f"RE[-10.00:t]{WIPE_OUT}")
    assert lake.seats("score, payoff, tags['termination']")[1::2] == [
        (None, None, None),
        (None, None, None),
        (0, -12, None),
        (1, 64, "Resignation"),
        (1, None, None),
        (0, -16, None),
        (1, 10, "Time forfeit"),
    ]


def test_every_form_of_ggf_date_is_one_moment(lake):
    dates = [
        "2000-2-19 10:42 EST",
        "2000.02.19_08:42:00.MST",
        "2000.02.19_07:42:00.PST",
        "2000-02-19 15:42:00 GMT",
        "Sat Feb 19 16:42:00 CET 2000",
        "950974920",
    ]
    assert ggf(lake, *(f"PC[{n}]DT[{each}]" for n, each in enumerate(dates))).stored == len(dates)
    assert lake.rows("select distinct played_at::text from games") == [("2000-02-19 15:42:00",)]


def test_nethack_games_in_which_nobody_can_die_are_filtered(lake):
    modes = ["flags=0x0", "flags=0x1", "flags=0x6", "flags=0x4", "mode=explore", "mode=normal"]
    lines = [f"points={n}:name=ann:birthdate=20240309:{mode}\n" for n, mode in enumerate(modes)]
    assert ingest(lake, "nethack", "a.xlogfile", "".join(lines)).filtered == 3
    assert lake.seats("payoff, played_at::date::text") == [(n, "2024-03-09") for n in (0, 3, 5)]


LEAGUE = dict.fromkeys(("apm", "pps", "vs", "glicko", "rd", "gamesplayed", "gameswon"), 1)
ENTRIES = [
    {"username": name, "league": LEAGUE | {"tr": tr}} for name, tr in (("ann", 15200.5), ("bo", -1))
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "username,tr,apm,pps\nann,15200.5,1,1\nbo,-1,1,1\n"),
        ("a.csv", "username,rating,apm,pps\nann,15200.5,1,1\nbo,-1,1,1\n"),
        ("leaderboard.json", json.dumps({"data": {"entries": ENTRIES}})),
    ],
    ids=["tr", "rating", "api"],
)
def test_a_tetrio_leaderboard_has_its_rating_under_any_of_its_names(lake, name, text):
    ingest(lake, "tetrio", name, text)
    assert lake.rows("select rating from ratings") == [(15200.5,)]


def test_rulings_unused_rows_and_notes_in_a_table_are_no_games(lake):
    data = "id,a,b,r\n---,---,---,---\n,-,-,\n1,ann,bob,1-0\n2,—,—,\nKept by the club,,,\n"
    counts = lake.ingest("game: g\nid: id\nwinner: r\nseats: [{player: a}, {player: b}]", data)
    assert (counts.stored, counts.rejected) == (1, 2)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("7D | TS", "| 7D TS", "hand 1 has 7 cards, not 8"),
        ("7C | KD", "7C KD |", "hand 3 has 9 cards, not 8"),
    ],
)
def test_a_belote_hand_of_another_size_does_not_borrow_from_the_next(lake, old, new, reason):
    rows = [{"deal": each} for each in (DEAL.replace(old, new), DEAL, DEAL.replace("|", ""))]
    assert lake.ingest("game: belote\nuse_rules: true\nmoves: deal", rows).stored == 2
    assert reason in lake.reasons()[1]
    with pytest.raises(ValueError, match=reason):
        get_game("belote").parse(DEAL.replace(old, new))
