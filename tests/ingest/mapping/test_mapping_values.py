"""Files as people really save them, and mappings with mistakes."""

import contextlib
import csv
import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mapped import Lake

from plylake import api
from plylake.ingest import limits

MAPPING = """
game: g
per: seat
player: player_id
played_at: played on
rating: rating
score: won
where: rating is null or rating > 900
telemetry: {apm: apm, aps: apm / 60}
"""
HEADER = ["player_id", "played on", "rating", "won", "apm"]
CLEAN = [
    ["007", "2024-03-12", "1500.5", "true", "120"],
    ["Zoë", "2024-03-13", "", "false", "90.25"],
    ["7", "2024-04-01", "1000", "true", ""],
    ["low", "2024-04-02", "95", "true", "1"],
]
SEATS = [
    ("007", datetime(2024, 3, 12), 1500.5, 1),
    ("Zoë", datetime(2024, 3, 13), None, 0),
    ("7", datetime(2024, 4, 1), 1000, 1),
]


def saved(rows=CLEAN, header=HEADER, *, sep=",", encoding="utf-8", end="\n", above=(), cell=str):
    text = io.StringIO()
    lines = [*above, header, *([cell(each) for each in row] for row in rows)]
    csv.writer(text, delimiter=sep, lineterminator=end).writerows(lines)
    return text.getvalue().encode(encoding)


def dated(pattern):
    return lambda x: datetime.fromisoformat(x).strftime(pattern) if x[:4] == "2024" else x


WAYS = {
    "tabs": saved(sep="\t"),
    "pipes": saved(sep="|"),
    "decimal commas": saved(sep=";", cell=lambda x: x.replace(".", ",")),
    "quoted decimal commas": saved(cell=lambda x: x.replace(".", ",")),
    "thousands": saved(cell=lambda x: x.replace("1500", "1,500").replace("1000", "1,000")),
    "byte-order mark": saved(encoding="utf-8-sig"),
    "utf-16": saved(encoding="utf-16", sep="\t", end="\r\n"),
    "windows": saved(encoding="cp1252", end="\r\n"),
    "header": saved(header=[" Player ID", "PLAYED_ON", "Rating ", "Won", "APM"]),
    "title": saved(above=[["Export of March"], []]),
    "empty rows": saved([CLEAN[0], [], [""] * 5, *CLEAN[1:], []]),
    "padding": saved(cell=lambda x: f" {x} "),
    "flags": saved(cell=lambda x: {"true": "YES", "false": "No"}.get(x, x)),
    **{f"missing {m}": saved(cell=lambda x, m=m: x or m) for m in ("NA", "null", "#N/A", "-", "?")},
    **{
        pattern: saved(cell=dated(pattern))
        for pattern in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y")
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_a_file_saved_another_way_gives_the_same_rows(lake, way):
    lake.ingest(MAPPING, WAYS[way], keep_names=True)
    assert lake.seats("name, played_at, rating, score") == SEATS
    assert lake.rows("select value from telemetry order by 1") == [
        (90.25 / 60,),
        (2,),
        (90.25,),
        (120,),
    ]
    # The records have no id, so this shows that they are known by their content.
    assert lake.ingest(MAPPING, saved()) == api.Ingested(duplicates=3, filtered=1)


def test_ids_that_pandas_made_floats_are_the_same_ids(lake):
    mapping = "game: g\nper: seat\nid: id\nplayer: who"
    lake.ingest(mapping, "id,who\n1.0,7.0\n1.0,\n", keep_names=True)
    assert lake.seats("source_game_id, name") == [("1", "7"), ("1", None)]


def test_a_workbook_gives_the_same_rows(lake):
    book = openpyxl.Workbook()
    for row in (["Export"], [], HEADER):
        book.active.append(row)
    for who, day, rating, won, apm in CLEAN:
        numbers = [float(x) if x else None for x in (rating, apm)]
        book.active.append(
            [who, datetime.fromisoformat(day), numbers[0], won == "true", numbers[1]]
        )
    book.save(lake.folder / "data.xlsx")
    lake.ingest(MAPPING, lake.folder / "data.xlsx", keep_names=True)
    assert lake.seats("name, played_at, rating, score") == SEATS
    assert lake.ingest(MAPPING, saved()).duplicates == 3


@pytest.mark.parametrize(
    ("data", "message", "setting", "query", "value"),
    [
        (
            "who,x\na,12/03/2024\n",
            r'row 2, x: "12/03/2024" could start with the day.*`date_format`',
            "played_at: x\ndate_format: '%d/%m/%Y'",
            "select played_at from games",
            datetime(2024, 3, 12),
        ),
        (
            "who;x\na;1,500\n",
            r'row 2, x: "1,500" could be 1.500 or 1500.*`decimal`',
            "rating: x\ndecimal: ','",
            "select rating from seats",
            1.5,
        ),
    ],
)
def test_what_is_ambiguous_is_named_and_the_mapping_settles_it(
    lake, data, message, setting, query, value
):
    mapping = "game: g\nper: seat\nplayer: who\n"
    with pytest.raises(api.PlylakeError, match=message):
        lake.ingest(mapping + setting.splitlines()[0], data)
    lake.ingest(mapping + setting, data)
    assert lake.rows(query) == [(value,)]


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("a > b", [1, 0]),  # as text, "10" would be below "9"
        ("-a", [-10, -2]),  # and not the column `a`
        ("code + 1", [8, 11]),
        ("length(code)", [3, 3]),
        ("(big % 10)", [1, 3]),
        ("coalesce(empty, 5)", [5, 5]),
        ("length(coalesce(empty, word))", [1, 2]),
        ("date_diff('day', day, date '2024-03-20')", [7, 6]),
        ('"Time (s)" * 2', [2, 4]),
        ("time (s)", [1, 2]),
        ("if(word = 'x', a, b)", [10, 30]),
    ],
)
def test_sql_sees_each_column_as_what_it_holds(lake, sql, values):
    data = """
        who,a,b,code,big,empty,word,day,Time (s)
        p,10,9,007,76561198000000001,,x,13/03/2024,1
        q,2,30,010,76561198000000003,,yy,14/03/2024,2
    """
    lake.ingest(f"game: g\nper: seat\nplayer: who\nrating: >\n  {sql}", data)
    assert [rating for (rating,) in lake.seats("rating")] == values


@pytest.mark.parametrize(
    ("key", "cell", "reason"),
    [
        ("rating: x", "high", '`rating` is "high", which is not a number'),
        ("rating: x + 1", "high", 'x is "high", unlike the rest'),
        ("where: x > 0", "high", 'x is "high", unlike the rest'),
        ("score: x", "7", "not from 0 to 1"),
        ("played_at: 1700000000 * x", "50", "not a date"),
        ("id: x", "1.23457E+17", "it has been rounded"),
        ("winning_seat: x - 1", "5", "no seat here"),
        ("reject: if(x > 1, 'too ' || 'much', null)", "2", "too much"),
    ],
)
def test_a_cell_that_cannot_be_read_rejects_its_record(lake, key, cell, reason):
    counts = lake.ingest(f"game: g\nper: seat\nplayer: who\n{key}", f"who,x\na,1\nb,{cell}\nc,1\n")
    assert counts == api.Ingested(stored=2, rejected=1)
    assert reason in lake.reasons()[3]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("game: g\nper: seat\nplayr: who", "`playr` is not a key. The nearest is 'player'"),
        ("game: g\nseats: [{player: a, ratng: b}]", "`seats.ratng` is not a key.*'rating'"),
        ("game: g\nper: turn", "`per`: it should be 'game', 'seat'"),
        ("per: seat\nplayer: who", "`game` is needed"),
        ("game: ../g\nper: seat\nplayer: who", "`game`: '../g' cannot be a name"),
        ("game: g\nplayer: who", "`player` has no place with `per: game`"),
        ("game: g\nper: move\nplayer: who", "`per: move` needs `id`"),
        ("game: chesss\nmoves: m", "no rules for 'chesss'. The nearest is 'chess'"),
        ("game: g\nper: seat\nplayer: who\nformat: cvs", "no reader called 'cvs'.*'csv'"),
        ("game: g\nper: seat\nplayer: a\ntelemetry: [apm]\nnot_features: amp", "nearest is 'apm'"),
        ("game: g\ngame: h", "line 2: the key 'game' is given twice"),
        ("a: &a [1]\nb: *a", "aliases are not read"),
        ("game: !!python/name:os.getcwd", "line 1"),
        ("extends: corpus.yml", "may not lead back"),
        ("id,white\n1,a", "is not a mapping"),
        ("game: " + "[" * 5000, "not YAML"),
        ("#" * (limits.MAPPING_BYTES + 1), "too large"),
    ],
    ids=lambda each: each[:30],
)
def test_a_mistake_in_a_mapping_is_named_before_any_data_is_looked_for(lake, mapping, message):
    with pytest.raises(api.PlylakeError, match=f"corpus.yml.*{message}"):
        lake.ingest(mapping, lake.folder / "not there")


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("rating: ratng", "`rating`.*no column 'ratng'. The nearest is 'Rating'"),
        ("telemetry: {x: 2 * ratng}", "`telemetry.x`.*no column 'ratng'. The nearest is 'Rating'"),
        ("rating: the rating of", "no column 'the rating of'. The nearest is 'Rating'. As SQL"),
        ("rating: stats.amp", "with a field 'amp'. The nearest is 'apm'"),
        ("rating: sqr(rating)", "`rating`.*sqr"),
        ("rating: (select 1 from read_text('corpus.yml'))", "subqueries"),
        ("rating: 1); select (2", "more than one expression"),
        ("unnest: who", "needs a list.*`split`"),
    ],
)
def test_a_reference_that_the_file_lacks_names_the_key_and_the_nearest(lake, key, message):
    with pytest.raises(api.PlylakeError, match=message):
        lake.ingest(
            f"game: g\nper: seat\nplayer: who\n{key}",
            [{"who": "a", "Rating": 1, "stats": {"apm": 2}}],
        )
    assert not list(lake.home.rglob("*.parquet"))


def test_a_wrong_column_in_the_last_file_is_found_before_any_work(lake):
    lake.write("in/a.csv", "who,elo\na,1\n")
    lake.write("in/b.csv", "who,rank\na,1\n")
    mapping = "game: g\nper: seat\nplayer: who\nrating: elo"
    with pytest.raises(api.PlylakeError, match=r"b\.csv has no column 'elo'"):
        lake.ingest(mapping, lake.folder / "in")
    assert not lake.home.exists()
    assert lake.ingest(mapping + "\noptional: elo", lake.folder / "in").stored == 2


def test_text_from_a_file_stays_text(lake):
    odd = ["'); drop table games; --", '"; x', "=1+1", "{}", "^.*$", "../x", "None", "NA"]
    rows = [[name, name] for name in odd]
    mapping = "game: g\nper: seat\nplayer: ^w.*$\ntags: {t: '\"it''s\" || ''!'''}"
    lake.ingest(mapping, saved(rows, ["^w.*$", "it's"]), keep_names=True)
    assert lake.seats("name, tags['t']") == [(name, name + "!") for name in odd]


def test_a_game_above_the_limits_is_rejected(lake):
    games = [
        {"names": ["a"], "moves": ["x"] * (limits.MOVES_PER_GAME + 1)},
        {"names": list(range(limits.SEATS_PER_GAME + 1)), "moves": []},
        {"names": [], "moves": []},
    ]
    lake.ingest("game: g\nmoves: moves\nseats: {each: names, player: names}", games)
    assert lake.reasons() == {
        1: "the game has more than 100,000 moves",
        2: "the game has more than 1,000 seats",
        3: "the record has no player, move or result",
    }


CELLS = st.sampled_from(
    [
        "",
        "a",
        "b",
        "1",
        "0",
        "-1",
        "1e999",
        "2,5",
        "nan",
        "e4",
        "e5",
        "e4 e5",
        "white",
        "[",
        "[]",
        '["e4"]',
        '[{"a": 1}]',
        '{"a": [1]}',
        "2024-01-01",
        "13/13/13",
        "9" * 30,
        "true",
        "é",
    ]
)
FUZZED = [
    "game: chess\nid: a\nmoves: b\nwinner: c\nsetup: nullif(d, d)\nplayed_at: e",
    "game: chess\nper: move\nid: a\nmove: b\nseat: c\nplayer: d\nrating: e",
    "game: g\nper: move\nid: a\nplayer: b\nply: c\nthink_ms: d\nteam: e\nplace: c",
    "game: g\nper: seat\nid: a\nplayer: b\nseat: c\npayoff: d * 2\norder: e\nwinner: b",
    "game: g\nsplit: ' '\nmoves: c\nseats: {each: [a, b], player: a, score: b}\ntags: [d]",
    "game: g\nper: player\nplayer: a\nrating: b\nas_of: c\ntelemetry: [d]\nwhere: e != 'a'",
]
SOUND = [  # a row that each mapping can store
    ["ok", "e4", "white", "", "2024-01-01"],
    ["ok", "e4", "white", "ann", "1500"],
    ["ok", "ann", "1", "5", "red"],
    ["ok", "ann", "0", "5", "1"],
    ["ann", "1", "x", "tag", ""],
    ["ann", "1500", "2024-01-01", "5", "b"],
]


@pytest.mark.parametrize(("mapping", "sound"), [*zip(FUZZED, SOUND, strict=True)], ids=range(6))
def test_any_cells_end_in_counts_that_add_up_or_a_clear_error(tmp_path_factory, mapping, sound):
    stored = []

    @settings(max_examples=20)
    @given(st.lists(st.lists(CELLS, min_size=5, max_size=5), max_size=6))
    def trial(rows):
        lake = Lake(tmp_path_factory.mktemp("cells"))
        rows = [sound, *(row for row in rows if "".join(row).strip(" -"))]
        with contextlib.suppress(api.PlylakeError):
            counts = lake.ingest(mapping, saved(rows, list("abcde")), dry_run=True)
            assert counts.read == len(rows)
            stored.append(counts.stored)

    trial()
    assert 2 * sum(map(bool, stored)) > len(stored) > 1
