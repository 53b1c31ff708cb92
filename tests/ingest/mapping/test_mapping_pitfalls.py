"""Inputs that would be easy to misread in silence."""

from datetime import datetime

import openpyxl
import polars as pl
import pytest

from plylake import api

SEAT = "game: g\nper: seat\nplayer: who\n"
MOVE = "game: g\nper: move\nid: game\nplayer: who\nmove: act\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1,a,attack,1,orc\n1,a,attack,1,elf\n",
        "1,a,fire,2024-03-12 10:00:00,\n" * 2,
        "1,a,fire,1700000000,\n" * 2,
        "1,a,fire,10:00:05,x\n1,a,jump,9:59:00,x\n",
    ],
)
def test_moves_that_share_a_turn_or_a_time_are_all_kept(lake, rows):
    assert lake.ingest(MOVE + "ply: at", "game,who,act,at,target\n" + rows) == api.Ingested(2)


def test_a_game_may_run_on_into_the_next_log(lake):
    lake.write("in/1.csv", "game,who,act\n1,a,fire\n1,b,block\n1,a,jump\n")
    lake.write("in/2.csv", "game,who,act\n1,a,fire\n1,b,block\n1,a,duck\n")
    assert lake.ingest(MOVE, lake.folder / "in") == api.Ingested(stored=6)


@pytest.mark.parametrize(
    "rows",
    [
        "1,a,r,win,2024-01-01\n1,b,s,loss,2024-01-01\n1,a,r,loss,2024-01-01\n1,b,s,win,2024-01-01",
        "1,a,r,win,2024-01-01\n1,b,s,loss,2024-01-01\n1,c,r,win,2024-05-01\n1,d,s,loss,2024-05-01",
    ],
)
def test_two_games_under_one_id_are_not_merged(lake, rows):
    mapping = SEAT + "id: id\nteam: team\nscore: result\nplayed_at: day"
    assert lake.ingest(mapping, f"id,who,team,result,day\n{rows}\n") == api.Ingested(rejected=4)


def test_files_of_one_name_are_told_apart_by_their_folders(lake):
    for folder in "12":
        lake.write(f"in/{folder}/log.csv", f"who,n\na,{folder}\n")
    assert lake.ingest(SEAT + "id: _folder", lake.folder / "in").games == 2


@pytest.mark.parametrize(
    ("cell", "pattern", "moment"),
    [
        ("Tue Mar 12 2024 10:00:00 GMT+0200 (Eastern European Time)", "", (2024, 3, 12, 8)),
        ("2024-03-12 10:00 UTC+2", "", (2024, 3, 12, 8)),
        ("2024-03-12 10:00:00 GMT-05:00", "", (2024, 3, 12, 15)),
        ("202403121000", "", (2024, 3, 12, 10)),
        ("3/4/2024", "%-d/%-m/%Y", (2024, 4, 3)),
        ("12/03/05 10:00", "%y/%m/%d", (2012, 3, 5, 10)),
        ("2024-03-04 10:00", "%Y-%d-%m", (2024, 4, 3, 10)),
        ("2024-03-04", "%d/%m/%Y", (2024, 3, 4)),
        ("03.04.2024", "%d/%m/%Y", None),
    ],
)
def test_a_time_is_read_as_written_or_not_at_all(lake, cell, pattern, moment):
    mapping = SEAT + "played_at: at\n" + (f"date_format: '{pattern}'" if pattern else "")
    lake.ingest(mapping, f"who,at\na,{cell}\n")
    assert lake.rows("select played_at from games") == ([(datetime(*moment),)] if moment else [])


@pytest.mark.parametrize(
    ("key", "cells", "message"),
    [
        ("played_at: x\ndate_format: DD/MM/YYYY", ["03/04/2024"], "as for strptime"),
        ("played_at: x", ["24-03-05"], "could start with the year"),
        ("rating: x", ["1.500", "1.620", "980"], "could be 1.500 or 1500"),
    ],
)
def test_a_doubtful_column_stops_the_ingest(lake, key, cells, message):
    with pytest.raises(api.PlylakeError, match=message):
        lake.ingest(SEAT + key, "who\tx\n" + "".join(f"a\t{cell}\n" for cell in cells))


def test_a_letter_among_ratings_and_a_row_of_totals_are_not_numbers(lake):
    counts = lake.ingest(SEAT + "rating: x", "who,x,y\na,1500,1\nb,F,1\nTotal,1500,2\n")
    assert counts == api.Ingested(stored=1, rejected=2)


@pytest.mark.parametrize("form", ["parquet", "xlsx"])
def test_a_long_id_that_was_kept_as_a_float_is_rejected(lake, form):
    path, ids = lake.folder / f"data.{form}", [76561198000000001.0, 7.0]
    pl.DataFrame({"who": ids, "n": 1}).write_parquet(path)
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in (["who", "n"], *([each, 1] for each in ids)):
            book.active.append(row)
        book.save(path)
    assert lake.ingest(SEAT, path) == api.Ingested(stored=1, rejected=1)


@pytest.mark.parametrize(
    ("keys", "column", "values"),
    [
        ("where: patch = '1.10'", "name", ["a"]),
        ("where: k > d", "name", ["b"]),
        ("tags:\n  t: if(k > 1, patch, null)", "tags['t']", ["1.10", "1.1"]),
        ("tags:\n  t: lower(clan)", "tags['t']", ["[abc]", "[de]"]),
        ("rating: ended - began", "rating", [1500, 2000]),
        ("reject: cheat", "name", ["a"]),
        ("order: round", "name", ["b", "a"]),
        ("winner: won\nid: {value: x}", "score", None),
    ],
)
def test_a_column_is_taken_for_what_its_use_shows(lake, keys, column, values):
    data = """
        who,patch,k,d,clan,began,ended,cheat,round,won
        a,1.10,9,010,[ABC],2024-01-01 00:00:00,2024-01-01 00:00:01.5,FALSE,r10,None
        b,1.1,11,010,[DE],2024-01-01 00:00:00,2024-01-01 00:00:02,yes,r9,None
    """
    lake.ingest(SEAT + keys, data, keep_names=True)
    assert [each for (each,) in lake.seats(column)] == (values or [None, None])


def test_my_colour_and_my_result_tell_the_opponents(lake):
    mapping = "game: chess\nmoves: m\nseats: [{player: me, seat: c, score: r}, {player: opp}]"
    lake.ingest(mapping, "me,opp,c,r,m\na,b,black,win,e4\na,c,White,loss,e4\n", keep_names=True)
    assert lake.seats("name, score") == [("b", 0), ("a", 1), ("a", 0), ("c", 1)]


def test_a_winner_may_be_a_seats_number_or_an_id_that_pandas_made_a_float(lake):
    data = "id,who,colour,first,best\n1,7,red,1,7.0\n1,8,blue,1,7.0\n"
    lake.ingest(SEAT + "id: id\nseat: colour\nwinning_seat: first", data)
    lake.ingest(SEAT + "id: id + 1\nwinner: best", data)
    assert lake.seats("score") == [(0,), (1,), (1,), (0,)]


def test_objects_are_paired_by_key(lake):
    mapping = "game: g\nseats: {each: [n, r], player: _key, rating: r}"
    lake.ingest(mapping, [{"n": {"a": 1, "b": 5}, "r": {"b": 10, "a": 20}}], keep_names=True)
    assert lake.seats("name, rating") == [("a", 20), ("b", 10)]


def test_teams_may_hold_their_players(lake):
    teams = [
        {"won": False, "players": [{"n": "a"}, {"n": "b"}]},
        {"won": True, "players": [{"n": "c"}]},
    ]
    flat = "game: g\nseats: {each: teams, player: teams.players.n}"
    assert lake.ingest(flat, [{"teams": teams}]).rejected == 1
    mapping = """
        game: g
        seats: {each: {t: teams, p: t.players}, player: p.n, team: _outer_index, score: t.won}
    """
    lake.ingest(mapping, [{"teams": teams}], keep_names=True)
    assert lake.seats("name, team, score") == [("a", 0, 0), ("b", 0, 0), ("c", 1, 1)]


def test_a_clans_tag_is_part_of_a_name(lake):
    mapping = "game: g\nsplit: '|'\nseats: {each: names, player: names}"
    lake.ingest(mapping, "names,n\n[TAG]a|b,1\n", keep_names=True)
    assert lake.seats("name") == [("[TAG]a",), ("b",)]


def test_listed_columns_get_tidy_names(lake):
    mapping = SEAT + "telemetry: [APM, Idle Time]\nnot_features: Idle Time"
    lake.ingest(mapping, "who,APM,Idle Time\na,1,2\n")
    query = "select name, is_feature from telemetry order by name"
    assert lake.rows(query) == [("apm", True), ("idle_time", False)]


def test_a_draft_keeps_the_first_row_of_a_table_with_no_header(lake):
    file = lake.write("a.csv", "ann,1500,3\nbob,1400,4\n")
    assert lake.ingest(api.draft(file), file).stored == 2
