from datetime import datetime

import pytest
from helpers import (
    BEFORE_A_PASS,
    WIPEOUT,
    random_othello,
    write_wof,
    write_wthor,
    wthor_record,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from plylake import api
from plylake.games.othello.rules import OTHELLO
from plylake.support.names import normalise

RECORDS = [wthor_record(game) for game in random_othello(5)]


def rows(query, home):
    return api.sql(query, home=home).rows()


def changed(record, at, byte):
    return record[:at] + bytes([byte]) + record[at + 1 :]


def test_a_game_is_stored_with_its_result_date_and_players(tmp_path, home):
    record = wthor_record(OTHELLO.parse(WIPEOUT), black=3, white=0)
    api.ingest("wthor", write_wthor(tmp_path, [record], year=1999), home=home)
    assert rows("select played_at, n_moves, ending, tags['tournament'] from games", home) == [
        (datetime(1999, 7, 1), 9, "finished", "Open")
    ]
    assert rows(
        "select is_agent, player_id is null, payoff, score from seats order by seat", home
    ) == [
        (True, False, 64, 1),
        (False, True, -64, 0),
    ]


def test_an_omitted_pass_is_stored_and_takes_no_move_number(tmp_path, home):
    record = wthor_record(OTHELLO.parse(BEFORE_A_PASS + "e3"))
    api.ingest("wthor", write_wthor(tmp_path, [record]), home=home)
    assert rows(
        "select seat, kind, move_no, notation from moves where ply > 6 order by ply", home
    ) == [
        (1, "play", 4, "c1"),
        (0, "pass", None, "pass"),
        (1, "play", 5, "e3"),
    ]
    assert rows("select ending from games", home) == [("unfinished",)]


def test_ingesting_again_adds_only_what_is_new(tmp_path, home):
    bad = changed(RECORDS[0], 9, 11)
    api.ingest("wthor", write_wthor(tmp_path / "a", [bad, *RECORDS[:3]]), home=home)
    files = set(home.rglob("*.parquet"))
    again = api.ingest("wthor", write_wthor(tmp_path / "b", [bad, *RECORDS[:3]]), home=home)
    assert again == api.Ingested(duplicates=3, rejected=1)
    assert set(home.rglob("*.parquet")) == files
    grown = api.ingest("wthor", write_wthor(tmp_path / "b", [*RECORDS, RECORDS[4]]), home=home)
    assert grown == api.Ingested(stored=2, duplicates=4)
    assert rows("select list(source_order order by source_order) from games", home) == [
        ([0, 1, 2, 3, 4],)
    ]
    assert rows("select count(*) from moves where ply = 0", home) == [(5,)]


def test_games_with_the_same_moves_are_not_duplicates(tmp_path, home):
    (game,) = random_othello(1)
    write_wthor(tmp_path, [wthor_record(game, 1, 2), wthor_record(game, 2, 1)], year=2020)
    write_wthor(tmp_path, [wthor_record(game, 1, 2)], year=2021)
    assert api.ingest("wthor", tmp_path, home=home).stored == 3


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (changed(RECORDS[1], 10, 11), "move 3 (a1) is illegal"),
        (changed(RECORDS[1], 10, 99), "move 3 is the byte 99"),
        (changed(RECORDS[1], 10, 0), "move 3 is the byte 0"),
        (changed(RECORDS[1], 2, 200), "player 200 is not in WTHOR.JOU"),
        (changed(RECORDS[1], 6, 65), "65 discs"),
        (bytes(68), "no moves"),
        (changed(wthor_record(OTHELLO.parse(WIPEOUT)), 17, 11), "after the end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_rejected_with_its_place_and_the_rest_are_kept(
    tmp_path, home, record, reason
):
    path = write_wthor(tmp_path, [RECORDS[0], record, RECORDS[2]])
    assert api.ingest("wthor", path, home=home) == api.Ingested(stored=2, rejected=1)
    ((file, position, stored_reason),) = rows("select file, position, reason from rejects", home)
    assert (file, position) == ("WTH_2020.wtb", 2)
    assert reason in stored_reason
    assert rows("select count(distinct game_id) from moves", home) == [(2,)]


@pytest.mark.parametrize(("whole", "left_over"), [(3, 30), (3, 0), (0, 5), (0, -6)])
def test_a_truncated_file_keeps_its_whole_games(tmp_path, home, whole, left_over):
    path = write_wthor(tmp_path, RECORDS)
    path.write_bytes(path.read_bytes()[: 16 + 68 * whole + left_over])
    assert api.ingest("wthor", path, home=home) == api.Ingested(stored=whole, rejected=1)
    assert rows("select position, reason like '%truncated%' from rejects", home) == [
        (whole + 1, True)
    ]


@pytest.mark.parametrize("content", [b"", b"\x14", b'[Event "?"]\n' * 20, b"\x89PNG" + bytes(200)])
@pytest.mark.parametrize("corpus", ["wthor", "wof"])
def test_a_file_of_the_wrong_kind_is_refused_and_nothing_is_stored(tmp_path, home, corpus, content):
    good = write_wthor(tmp_path, RECORDS) if corpus == "wthor" else write_wof(tmp_path, [("A", 1)])
    (tmp_path / "wrong").write_bytes(content)
    with pytest.raises(api.PlylakeError, match="wrong is not a W"):
        api.ingest(corpus, good, tmp_path / "wrong", home=home)
    assert not home.exists()


def test_the_name_files_may_be_among_the_paths(tmp_path, home):
    write_wthor(tmp_path / "in", RECORDS)
    assert api.ingest("wthor", *(tmp_path / "in").iterdir(), home=home).stored == 5


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 355), st.integers(0, 255)), max_size=8), st.integers(0, 356)
)
def test_a_damaged_file_ends_in_rejects_or_a_clear_error(tmp_path_factory, damage, length):
    folder = tmp_path_factory.mktemp("damaged")
    path = write_wthor(folder, RECORDS)
    data = path.read_bytes()
    for at, byte in damage:
        data = changed(data, at, byte)
    path.write_bytes(data[:length])
    first_damage = min([length, *(at for at, _ in damage)])
    try:
        counts = api.ingest("wthor", path, home=folder / "home")
    except api.PlylakeError:
        assert first_damage < 16  # within the header
        return
    assert counts.read - max(length - 16, 0) // 68 in (0, 1)
    assert counts.stored >= (first_damage - 16) // 68
    assert rows("select count(*) from games", folder / "home") == [(counts.stored,)]


LIST = [
    ("ÅBERG, Eva", 1714),
    ("BRANDT, Otto", -80),
    ("NEW, Nina", None),
    ("MACHINE (Author)", 2400),
    ("SATO, Ken", 900),
    ("SATO Ken", 1900),
]


def test_a_list_joins_games_by_name_and_leaves_out_doubtful_entries(tmp_path, home):
    api.ingest("wthor", write_wthor(tmp_path, RECORDS[:1]), home=home)
    counts = api.ingest("wof", write_wof(tmp_path, LIST, "2019-02-21"), home=home)
    assert counts == api.Ingested(stored=2, filtered=2, rejected=2)
    query = "select seat, r.rating, as_of from seats join ratings r using (player_id) order by seat"
    assert rows(query, home) == [(0, 1714, datetime(2019, 2, 21)), (1, -80, datetime(2019, 2, 21))]
    assert rows("select position from rejects order by 1", home) == [(9,), (10,)]
    assert api.ingest("wof", tmp_path, home=home).duplicates == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_list_saved_on_windows_gives_the_same_ratings(tmp_path, home, encoding):
    path = write_wof(tmp_path, LIST)
    api.ingest("wof", path, home=home)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert api.ingest("wof", path, home=home) == api.Ingested(duplicates=2, filtered=2, rejected=2)


@pytest.mark.parametrize("cut", [3, 12])
def test_a_list_cut_within_a_line_rejects_that_line(tmp_path, home, cut):
    path = write_wof(tmp_path, LIST[:2])
    path.write_bytes(path.read_bytes()[:-cut])
    assert api.ingest("wof", path, home=home) == api.Ingested(stored=1, rejected=1)


def test_a_list_with_no_date_in_its_name_is_refused(tmp_path, home):
    with pytest.raises(api.PlylakeError, match="date in its name"):
        api.ingest("wof", write_wof(tmp_path, LIST, "latest"), home=home)


def test_the_federations_names_lose_case_accents_and_punctuation_but_nothing_else():
    assert normalise("O'NÉILL, Jean-Luc", "wof") == "oneilljeanluc"
    names = ("bot1", "bot2", "かき", "がき", "?", "!")
    assert len({normalise(name, "wof") for name in names}) == 6


def test_account_names_lose_only_case_and_spare_spaces():
    assert normalise(" Ann  LEE ", "lichess") == "ann lee"
    assert len({normalise(name, "lichess") for name in ("a-00", "a00", "a_00", "á00")}) == 4


def test_a_list_that_contradicts_the_stored_one_gets_a_warning(tmp_path, home, caplog):
    for rating in (1000, 1100):
        api.ingest("wof", write_wof(tmp_path, [("A", rating), ("B", 900)]), home=home)
    assert "came first, which stays: 1." in caplog.text
